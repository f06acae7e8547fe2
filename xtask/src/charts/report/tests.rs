use super::*;
use crate::charts::tests::{HOSTILE, add_arm, play, sweep};

fn page_of(run: &Run) -> String {
    page(&[Record::new(HOSTILE.into(), run.clone(), None).unwrap()]).unwrap()
}

fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    page.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn it_has_the_charts_the_tables_and_what_qualifies_them() {
    let run = sweep();
    let page = page_of(&run);
    assert_eq!(page.matches("<svg ").count(), 4);
    let titles = run.tables().into_iter().map(|table| table.title);
    for part in titles.chain([
        run.caveat(),
        run.data.hash.clone(),
        run.metrics[0].about.clone(),
    ]) {
        assert!(page.contains(&part), "{part}");
    }
    assert!(!page.contains("no questions, replies or contexts"));
}

#[test]
fn it_refers_to_nothing_outside_itself() {
    let page = page_of(&sweep());
    let policy = between(&page, "Content-Security-Policy\" content=\"", "\"");
    let style = permit(between(&page, "<style>", "</style>"));
    let script = permit(between(&page, "<script type=\"module\">", "</script>"));
    assert!(policy.starts_with(&format!(
        "default-src 'none'; style-src {style}; script-src {script};"
    )));

    let markup = page
        .replace(between(&page, "application/json\">", "</script>"), "")
        .replace("xmlns=\"http://www.w3.org/2000/svg\"", "")
        .replace("href=\"#", "");
    for reference in [
        "://", "href", "src=", "url(", "@import", "import(", "fetch(",
    ] {
        assert!(!markup.contains(reference), "{reference}");
    }
}

#[test]
fn text_from_a_record_stays_text() {
    let mut run = sweep();
    add_arm(&mut run, HOSTILE);
    run.void = Some(HOSTILE.into());
    run.notes.push(HOSTILE.into());
    run.messages[0].text = HOSTILE.into();
    let introduced = json!({
        "arm": HOSTILE, "budget": 200, "conversation": HOSTILE, "lie": "invented", "removed": true,
        "claim": HOSTILE, "why": HOSTILE, "covers": "m3-40", "source": HOSTILE,
    });
    run.introduced
        .push(serde_json::from_value(introduced).unwrap());
    let page = page_of(&run);
    assert!(page.contains("Invented, and removed.") && page.contains("m3-40"));
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(!page.contains("<!--"));

    let data = between(&page, "application/json\">", "</script>");
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["messages"][0]["text"], HOSTILE);
    assert_eq!(data["failures"], json!(run.failures));
}

#[test]
fn a_record_without_texts_says_so() {
    assert!(page_of(&play(1, false)).contains("no questions, replies or contexts"));
}
