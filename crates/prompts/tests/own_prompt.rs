//! How a user's crate snapshots a prompt of its own, with only `ctxmem-prompts` and `insta`.

use ctxmem_prompts::{Result, SummaryInput, SummaryPrompt};

#[test]
fn dates_prompt() -> Result<()> {
    let prompt = SummaryPrompt::custom("dates", include_str!("dates.md"))?;
    insta::assert_snapshot!(prompt.render(&SummaryInput::new("[m1] user: Ship on Friday.", 50))?);
    Ok(())
}
