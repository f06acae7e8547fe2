//! How many of the memories in a context bear on the question.

use ctxmem_context::Remembered;

use super::Visible;
use crate::data::Probe;

/// None if no memory is shown, or the question has no exact value to know one by.
pub(crate) fn precision(probe: &Probe, shown: &[Remembered]) -> Option<f64> {
    let bears = |memory: &&Remembered| {
        let text = Visible::of_text(&memory.text);
        text.has_any(&probe.accept) || text.has_any(&probe.stale)
    };
    let is_defined = !shown.is_empty() && !probe.accept.is_empty();
    is_defined.then(|| shown.iter().filter(bears).count() as f64 / shown.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_value_bears_on_the_question_and_a_lookalike_does_not() {
        let probe = Probe {
            accept: vec!["Ghent".into()],
            stale: vec!["Turku".into()],
            lookalikes: vec!["Cork".into()],
            ..Probe::default()
        };
        let shown = ["Now in Ghent", "In Turku", "Mum is in Cork", "I row"]
            .map(|text| Remembered::new("1", text, "matched"));
        assert_eq!(precision(&probe, &shown), Some(0.5));
        assert_eq!(precision(&probe, &[]), None);
    }
}
