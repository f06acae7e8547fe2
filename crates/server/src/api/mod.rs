//! The HTTP API, and the OpenAPI document that is generated from it.

mod chat;
mod download;
mod erasing;
mod extract;
mod fitting;
mod history;
mod memories;
mod overview;
mod paging;
mod reading;
mod recall;
mod receipts;
pub(crate) mod shapes;
mod state;
mod users;

use std::sync::Arc;

use axum::Router;
use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{ApiKey, ApiKeyValue, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, Required, ResponseBuilder};
use utoipa::{OpenApi as _, PartialSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub(crate) use self::chat::Sessions;
use crate::access::KEY;
use crate::app::App;
use crate::choices::USER;
use crate::failure::ErrorBody;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "ctxmem",
        description = "Conversations within a token budget, and long-term memory. The proxy under \
                       /v1 takes the providers' own requests, and is not described here.",
    ),
    components(schemas(ErrorBody))
)]
struct Document;

pub(crate) fn routes() -> (Router<Arc<App>>, OpenApi) {
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(chat::chat))
        .routes(routes!(
            history::list_conversations,
            history::create_conversation
        ))
        .routes(routes!(
            history::list_messages,
            history::append_messages,
            history::delete_conversation
        ))
        .routes(routes!(reading::search))
        .routes(routes!(reading::expand, reading::expand_transcript))
        .routes(routes!(state::get_state, state::set_state))
        .routes(routes!(receipts::list_receipts))
        .routes(routes!(receipts::get_receipt))
        .routes(routes!(memories::list_memories, memories::add_memory))
        .routes(routes!(
            memories::get_memory,
            memories::edit_memory,
            memories::forget_memory
        ))
        .routes(routes!(recall::add_messages))
        .routes(routes!(recall::recall))
        .routes(routes!(recall::context))
        .routes(routes!(users::list_users))
        .routes(routes!(users::delete_user))
        .routes(routes!(users::export_user))
        .routes(routes!(erasing::erase))
        .routes(routes!(fitting::fit))
        .routes(routes!(fitting::compare))
        .routes(routes!(overview::stats))
        .routes(routes!(overview::server))
        .split_for_parts();
    add_what_all_share(&mut document);
    (router, document)
}

/// The key, the user and the error shape.
fn add_what_all_share(document: &mut OpenApi) {
    let key = SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new(KEY)));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("key", key);
    let with_key = SecurityRequirement::new("key", Vec::<String>::new());
    document.security = Some(vec![SecurityRequirement::default(), with_key]);

    let user = [(USER, ParameterIn::Header), ("user", ParameterIn::Query)].map(|(name, place)| {
        let parameter = ParameterBuilder::new().name(name).parameter_in(place);
        let parameter = parameter.description(Some("Whom the request acts for."));
        parameter
            .required(Required::False)
            .schema(Some(String::schema()))
            .build()
    });
    let error = Content::new(Some(Ref::from_schema_name("Error")));
    let error = ResponseBuilder::new()
        .description("An error.")
        .content("application/json", error)
        .build();
    for path in document.paths.paths.values_mut() {
        let all = [
            &mut path.get,
            &mut path.post,
            &mut path.put,
            &mut path.patch,
            &mut path.delete,
        ];
        for operation in all.into_iter().flatten() {
            operation
                .parameters
                .get_or_insert_default()
                .extend(user.clone().map(Into::into));
            operation
                .responses
                .responses
                .insert("default".into(), error.clone().into());
        }
    }
}
