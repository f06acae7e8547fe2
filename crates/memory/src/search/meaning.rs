//! The vector of a query, and how far a search can go by it.

use std::time::Duration;

use ctxmem_context::receipt::SearchReport;
use ctxmem_store::{Conversation, Coverage, User};

use super::job::Job;
use super::{BLENDED_SHARE, Search};
use crate::{Error, Place};

/// What one search can use of the embedder. The default is that of a search by keyword.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Meaning {
    /// The embedder's name and the query's vector, if vectors take part.
    pub vector: Option<(String, Vec<f32>)>,
    /// The part of a passage's relevance that comes from its vector, from 0 to 1.
    pub share: f32,
    /// What a receipt should say, if there is an embedder and something to search.
    pub report: Option<SearchReport>,
}

impl Meaning {
    fn keyword_only(why: &'static str, unembedded: usize) -> Self {
        let report = SearchReport {
            unembedded,
            keyword_only: Some(why),
        };
        Self {
            report: Some(report),
            ..Self::default()
        }
    }
}

impl Search {
    /// For a turn's search of the messages `0..before` of a stored conversation.
    pub async fn meaning_in(
        &self,
        conversation: &Conversation,
        before: usize,
        query: &str,
    ) -> Result<Meaning, Error> {
        let jobs = [Job::Conversation(conversation.clone())];
        self.catch_up(&jobs, Duration::ZERO).await?;
        let mut coverage = Coverage::default();
        if let Some(embedder) = self.embedder() {
            coverage = conversation.coverage(embedder.name(), before).await?;
        }
        self.meaning(query, coverage).await
    }

    /// For a turn's recall of memories, and of the conversations beside that of `place`.
    pub(crate) async fn meaning_around(
        &self,
        user: &User,
        place: &Place,
        query: &str,
    ) -> Result<Meaning, Error> {
        self.catch_up(&Job::all_of(user), Duration::ZERO).await?;
        let mut coverage = Coverage::default();
        if let Some(model) = self.embedder().map(|it| it.name()) {
            let (project, own) = (place.project.as_deref(), place.conversation.as_deref());
            let said = user.coverage(model, project, own).await?;
            coverage = user.memories().coverage(model).await?;
            coverage.total += said.total;
            coverage.missing += said.missing;
        }
        self.meaning(query, coverage).await
    }

    /// For a search of all that `job` embeds, which waits for that at least for `min_wait`.
    pub(super) async fn meaning_for(
        &self,
        job: Job,
        min_wait: Duration,
        query: &str,
    ) -> Result<Meaning, Error> {
        self.catch_up(std::slice::from_ref(&job), min_wait).await?;
        let mut coverage = Coverage::default();
        if let Some(embedder) = self.embedder() {
            coverage = job.coverage(embedder.name()).await?;
        }
        if coverage.missing > 0 && self.wait.is_some_and(|wait| !wait.is_zero()) {
            tracing::warn!(
                "{} messages or memories have no vectors yet, so only keywords find them; `ctxmem embed` catches up",
                coverage.missing
            );
        }
        self.meaning(query, coverage).await
    }

    /// For a search of texts that have vectors to this extent.
    pub async fn meaning(&self, query: &str, coverage: Coverage) -> Result<Meaning, Error> {
        let Coverage { total, missing } = coverage;
        let embedder = match (&self.worker, self.embedder()) {
            (None, _) => return Ok(Meaning::default()),
            (Some(_), Some(embedder)) => embedder.clone(),
            (Some(worker), None) if worker.model.has_failed() => {
                return Ok(Meaning::keyword_only("the model cannot be loaded", 0));
            }
            (Some(_), None) => return Ok(Meaning::keyword_only("the model is loading", 0)),
        };
        if total == 0 {
            return Ok(Meaning::default());
        }
        if missing >= total {
            return Ok(Meaning::keyword_only("there are no vectors yet", missing));
        }
        let (model, query) = (embedder.name().to_owned(), query.to_owned());
        let embed = async move { Ok(embedder.embed_query(&query).await?) };
        let Some(vector) = self.in_time(embed).await? else {
            let why = "the embedder failed or was late";
            return Ok(Meaning::keyword_only(why, missing));
        };
        // The best vector gets the whole share however poor it is, so a few vectors must not
        // outweigh the keyword matches among all the text that has none.
        let share = match missing {
            0 => self.vector_share,
            _ => BLENDED_SHARE * (1.0 - missing as f32 / total as f32),
        };
        Ok(Meaning {
            vector: Some((model, vector)),
            share,
            report: Some(SearchReport {
                unembedded: missing,
                keyword_only: None,
            }),
        })
    }
}
