//! Prints a vector for each line of standard input: `embed_lines english < texts.txt`.

use std::io::{self, Write};

use ctxmem_embed::{Embedder, Hub};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = std::env::args().nth(1).ok_or("give a model")?.parse()?;
    let embedder = Embedder::local(&model, &Hub::from_env()).await?;
    let texts = io::stdin().lines().collect::<Result<_, _>>()?;
    let mut output = io::BufWriter::new(io::stdout());
    for vector in embedder.embed_passages(texts).await? {
        writeln!(output, "{vector:?}")?;
    }
    Ok(output.flush()?)
}
