//! The HTTP API, and the OpenAPI document that is generated from it.

mod chat;
mod download;
mod erase;
mod extract;
mod fit;
mod fit_request;
mod history;
mod lookup;
mod markdown;
mod memories;
mod overview;
mod paging;
mod recall;
mod receipts;
mod requests;
mod shapes;
mod state;
mod users;

use std::sync::Arc;

use axum::Router;
use ctxmem_proxy::{KEY_HEADER, USER_HEADER};
use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{ApiKey, ApiKeyValue, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, Required, ResponseBuilder};
use utoipa::{OpenApi as _, PartialSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub(crate) use self::chat::Sessions;
use crate::app::App;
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
        .routes(routes!(history::list_conversations))
        .routes(routes!(history::create_conversation))
        .routes(routes!(history::list_messages))
        .routes(routes!(history::append_messages))
        .routes(routes!(history::delete_conversation))
        .routes(routes!(history::fork_conversation))
        .routes(routes!(lookup::search))
        .routes(routes!(lookup::expand))
        .routes(routes!(lookup::expand_transcript))
        .routes(routes!(state::get_state))
        .routes(routes!(state::set_state))
        .routes(routes!(receipts::list_receipts))
        .routes(routes!(receipts::get_receipt))
        .routes(routes!(requests::list_requests))
        .routes(routes!(requests::get_request))
        .routes(routes!(requests::savings))
        .routes(routes!(memories::list_memories))
        .routes(routes!(memories::add_memory))
        .routes(routes!(memories::get_memory))
        .routes(routes!(memories::edit_memory))
        .routes(routes!(memories::forget_memory))
        .routes(routes!(recall::add_messages))
        .routes(routes!(recall::recall))
        .routes(routes!(recall::context))
        .routes(routes!(users::list_users))
        .routes(routes!(users::delete_user))
        .routes(routes!(users::export_user))
        .routes(routes!(erase::erase))
        .routes(routes!(fit::fit))
        .routes(routes!(fit::compare))
        .routes(routes!(markdown::markdown))
        .routes(routes!(overview::stats))
        .routes(routes!(overview::server))
        .split_for_parts();
    add_shared_parts(&mut document);
    (router, document)
}

/// The key, the user and the error shape.
fn add_shared_parts(document: &mut OpenApi) {
    let key = SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new(KEY_HEADER)));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("key", key);
    let with_key = SecurityRequirement::new("key", Vec::<String>::new());
    document.security = Some(vec![SecurityRequirement::default(), with_key]);

    let user = [
        (USER_HEADER, ParameterIn::Header),
        ("user", ParameterIn::Query),
    ]
    .map(|(name, place)| {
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
