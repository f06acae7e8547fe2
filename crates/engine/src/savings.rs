//! What the proxy saved or lost, from the usage that providers reported.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use ctxmem_budget::{Price, Prices};
use ctxmem_store::{LoggedRequest, RequestFilter, RequestOutcome, RequestSource, User};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::Error;

/// What every saving is measured against.
const BASELINE: &str = "the same requests uncut with their prompt cache";

/// The sums over some proxied requests. `Display` gives them in one line.
///
/// Tokens are those of the requests with reported usage, replies and lookup rounds included.
/// Dollars are those of the ones whose model also has a price. A loss is a negative saving.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Savings {
    /// The requests that have ended.
    pub requests: usize,
    /// Those of them that failed or were refused.
    pub failed: usize,
    /// Those of the others for which no usage was reported.
    pub without_usage: usize,
    /// Those with usage whose model has no price.
    pub without_price: usize,
    /// The tokens that were billed.
    pub tokens: i64,
    /// The tokens of the baseline.
    pub baseline_tokens: i64,
    /// The difference.
    pub saved_tokens: i64,
    /// What was billed, in US dollars.
    pub dollars: Option<f64>,
    /// What the baseline costs.
    pub baseline_dollars: Option<f64>,
    /// The difference.
    pub saved_dollars: Option<f64>,
}

/// Savings in all, by day and by project.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SavingsReport {
    /// What they are measured against, in words.
    pub baseline: &'static str,
    /// The total as one line.
    pub summary: String,
    /// The sums over all of the requests.
    pub total: Savings,
    /// Newest first.
    pub days: Vec<DaySavings>,
    /// By name.
    pub projects: Vec<ProjectSavings>,
}

/// The savings of one day.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DaySavings {
    /// The day, in the report's time zone.
    pub day: Date,
    /// Its sums.
    #[serde(flatten)]
    pub savings: Savings,
}

/// The savings of one project.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProjectSavings {
    /// The project, or `None` for the requests that named none.
    pub project: Option<String>,
    /// Its sums.
    #[serde(flatten)]
    pub savings: Savings,
}

impl Savings {
    /// The savings of one request.
    pub fn of(request: &LoggedRequest, prices: &Prices) -> Self {
        let mut savings = Self::default();
        savings.add(request, price_of(request, prices).as_ref());
        savings
    }

    fn add(&mut self, request: &LoggedRequest, price: Option<&Price>) {
        use RequestOutcome::{Failed, Refused};
        let has_failed = matches!(request.outcome, Failed | Refused);
        self.requests += 1;
        self.failed += usize::from(has_failed);
        let Some(usage) = &request.usage else {
            self.without_usage += usize::from(!has_failed);
            return;
        };
        let billed: u64 = usage.calls.iter().map(|call| call.total()).sum();
        self.tokens += billed.cast_signed();
        self.baseline_tokens += usage.baseline.total().cast_signed();
        self.saved_tokens = self.baseline_tokens - self.tokens;
        let Some(price) = price else {
            self.without_price += 1;
            return;
        };
        let cost: f64 = usage.calls.iter().map(|call| call.dollars(price)).sum();
        let baseline = usage.baseline.dollars(price);
        *self.dollars.get_or_insert(0.0) += cost;
        *self.baseline_dollars.get_or_insert(0.0) += baseline;
        *self.saved_dollars.get_or_insert(0.0) += baseline - cost;
    }

    /// A number of tokens as the line writes it, such as `-1,200`.
    pub fn format_tokens(tokens: i64) -> String {
        let digits = tokens.unsigned_abs().to_string();
        let mut text = String::from(if tokens < 0 { "-" } else { "" });
        for (place, digit) in digits.chars().enumerate() {
            if place > 0 && (digits.len() - place).is_multiple_of(3) {
                text.push(',');
            }
            text.push(digit);
        }
        text
    }

    /// An amount as the line writes it, such as `-$1.20`. Less than a cent has more places.
    pub fn format_dollars(dollars: f64) -> String {
        let (sign, size) = (if dollars < 0.0 { "-" } else { "" }, dollars.abs());
        let places = if size > 0.0 && size < 0.01 { 4 } else { 2 };
        format!("{sign}${size:.places$}")
    }

    fn write_saved(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_lost_tokens = self.saved_tokens < 0;
        let saved = self.saved_tokens.abs();
        let percent = 100.0 * saved as f64 / self.baseline_tokens.max(1) as f64;
        let (verb, of) = words(has_lost_tokens);
        let [saved, all] = [saved, self.baseline_tokens].map(Self::format_tokens);
        write!(f, ": {verb} {saved} {of} {all} tokens ({percent:.0}%)")?;
        if let (Some(saved), Some(all)) = (self.saved_dollars, self.baseline_dollars) {
            let has_lost = saved < 0.0;
            let (verb, of) = words(has_lost);
            let [saved, all] = [saved.abs(), all].map(Self::format_dollars);
            if has_lost == has_lost_tokens {
                write!(f, " and {saved} {of} {all}")?;
            } else {
                write!(f, " but {verb} {saved} {of} {all}")?;
            }
        }
        write!(f, ", against {BASELINE}")
    }
}

fn words(is_loss: bool) -> (&'static str, &'static str) {
    if is_loss {
        ("lost", "on")
    } else {
        ("saved", "of")
    }
}

fn price_of(request: &LoggedRequest, prices: &Prices) -> Option<Price> {
    prices.of(request.model.as_deref()?).ok()
}

impl fmt::Display for Savings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.requests {
            0 => return f.write_str("no requests"),
            1 => f.write_str("1 request")?,
            requests => write!(f, "{requests} requests")?,
        }
        if self.tokens > 0 {
            self.write_saved(f)?;
        }
        let gaps = [
            (self.without_price, "with no price"),
            (self.without_usage, "with no usage reported"),
            (self.failed, "failed"),
        ];
        for (count, what) in gaps.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, "; {count} {what}")?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Sums {
    total: Savings,
    days: BTreeMap<Date, Savings>,
    projects: BTreeMap<Option<String>, Savings>,
    prices: HashMap<Option<String>, Option<Price>>,
}

impl SavingsReport {
    /// Adds up the user's proxied requests that match and have ended. Days are those of `zone`.
    pub async fn read(
        user: &User,
        filter: &RequestFilter,
        prices: &Prices,
        zone: &TimeZone,
    ) -> Result<Self, Error> {
        Self::read_all(std::slice::from_ref(user), filter, prices, zone).await
    }

    /// The same over several users.
    pub async fn read_all(
        users: &[User],
        filter: &RequestFilter,
        prices: &Prices,
        zone: &TimeZone,
    ) -> Result<Self, Error> {
        let filter = RequestFilter {
            source: Some(RequestSource::Proxy),
            ..filter.clone()
        };
        let mut sums = Sums::default();
        for user in users {
            let (prices, zone) = (prices.clone(), zone.clone());
            let add = move |sums: &mut Sums, request| sums.add(&request, &prices, &zone);
            sums = user.fold_requests(&filter, sums, add).await?;
        }
        let (days, projects) = (sums.days.into_iter().rev(), sums.projects.into_iter());
        Ok(Self {
            baseline: BASELINE,
            summary: sums.total.to_string(),
            total: sums.total,
            days: Vec::from_iter(days.map(|(day, savings)| DaySavings { day, savings })),
            projects: Vec::from_iter(
                projects.map(|(project, savings)| ProjectSavings { project, savings }),
            ),
        })
    }
}

impl Sums {
    fn add(&mut self, request: &LoggedRequest, prices: &Prices, zone: &TimeZone) {
        if request.outcome == RequestOutcome::Running {
            return;
        }
        let price = self.prices.entry(request.model.clone());
        let price = price.or_insert_with(|| price_of(request, prices)).as_ref();
        let day = zone.to_datetime(request.created).date();
        let project = self.projects.entry(request.project.clone()).or_default();
        for savings in [&mut self.total, self.days.entry(day).or_default(), project] {
            savings.add(request, price);
        }
    }
}

#[cfg(test)]
mod tests {
    use ctxmem_budget::BilledTokens;
    use ctxmem_store::{RequestUsage, Store};

    use super::*;

    fn tokens(input: u32, cache_read: u32) -> BilledTokens {
        BilledTokens {
            input,
            cache_read,
            ..BilledTokens::default()
        }
    }

    fn request(model: &str, calls: &[BilledTokens], baseline: BilledTokens) -> LoggedRequest {
        let calls = calls.to_vec();
        LoggedRequest {
            source: Some(RequestSource::Proxy),
            outcome: RequestOutcome::Answered,
            model: Some(model.into()),
            usage: (!calls.is_empty()).then_some(RequestUsage { calls, baseline }),
            ..LoggedRequest::default()
        }
    }

    fn prices() -> Prices {
        let table = "models.known = { input = 10, output = 50, cache_read = 0.1 }";
        table.parse().unwrap()
    }

    #[test]
    fn a_loss_is_written_as_a_loss() {
        let line = |calls: &[_], baseline| {
            let line = Savings::of(&request("known", calls, baseline), &prices()).to_string();
            line.replace(&format!(", against {BASELINE}"), "")
        };
        assert_eq!(
            line(&[tokens(20_000, 0)], tokens(100_000, 0)),
            "1 request: saved 80,000 of 100,000 tokens (80%) and $0.80 of $1.00"
        );
        // Fewer tokens, none of them cached.
        assert_eq!(
            line(&[tokens(20_000, 0)], tokens(0, 100_000)),
            "1 request: saved 80,000 of 100,000 tokens (80%) but lost $0.10 on $0.10"
        );
        // A lookup round.
        assert_eq!(
            line(&[tokens(600, 0), tokens(700, 0)], tokens(1_000, 0)),
            "1 request: lost 300 on 1,000 tokens (30%) and $0.0030 on $0.01"
        );
    }

    #[tokio::test]
    async fn a_report_goes_by_local_day_and_project_and_counts_what_it_cannot_price() {
        let user = Store::in_memory().await.unwrap().user("ada").unwrap();
        let paid = |model| request(model, &[tokens(1_000, 0)], tokens(5_000, 0));
        let unreported = request("known", &[], tokens(0, 0));
        let ended = |outcome| LoggedRequest {
            outcome,
            ..unreported.clone()
        };
        let chat = LoggedRequest {
            source: Some(RequestSource::Chat),
            ..unreported.clone()
        };
        let rows = [
            ("2026-03-10T07:00Z", Some("web"), paid("known")),
            ("2026-03-10T09:00Z", Some("web"), paid("other")),
            ("2026-03-10T10:00Z", None, unreported.clone()),
            ("2026-03-10T11:00Z", None, ended(RequestOutcome::Refused)),
            ("2026-03-10T12:00Z", None, chat),
        ];
        for (time, project, mut request) in rows {
            (request.id, request.created) = (time.into(), time.parse().unwrap());
            request.project = project.map(String::from);
            user.add_request(request, None).await.unwrap();
        }
        let (all, zone) = (
            RequestFilter::default(),
            jiff::tz::offset(-8).to_time_zone(),
        );
        let report = SavingsReport::read(&user, &all, &prices(), &zone).await;
        let report = report.unwrap();
        assert_eq!(
            report.summary,
            "4 requests: saved 8,000 of 10,000 tokens (80%) and $0.04 of $0.05, against the same \
             requests uncut with their prompt cache; 1 with no price; 1 with no usage reported; 1 failed"
        );
        let days = report.days.iter().map(|DaySavings { day, savings }| {
            let has_money = savings.dollars.is_some();
            (day.to_string(), savings.requests, has_money)
        });
        assert_eq!(
            Vec::from_iter(days),
            [
                ("2026-03-10".into(), 3, false),
                ("2026-03-09".into(), 1, true)
            ]
        );
        let projects = report.projects.iter();
        assert_eq!(
            Vec::from_iter(projects.map(|of| (of.project.as_deref(), of.savings.saved_tokens))),
            [(None, 0), (Some("web"), 8_000)]
        );
    }
}
