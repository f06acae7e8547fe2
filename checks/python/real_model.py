"""Takes a recorded conversation through the proxy to a real model, far past its window.

The history is sent at a few points on the way, as a client would resend it, and then each question
is asked at its end. The same last request also goes to the model directly, which should refuse it.
The model's own server counts the prompts. Exits with 1 if a request through the proxy fails.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import openai

import binary

WHOLE = "1000000000"


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("file", type=Path, help="OpenAI messages with no tool calls")
    add("--upstream", required=True, help="such as http://127.0.0.1:8080/v1")
    add("--budget", required=True, help="tokens")
    add("--model", default="local", help="the name that requests give")
    add("--points", type=int, default=6, help="how often the history is sent on the way")
    add("--question", action="append", required=True, help="may be repeated")
    return parser.parse_args()


def ask(url: str, model: str, messages: list[Any]) -> dict[str, Any]:
    client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    stream = client.chat.completions.create(
        model=model,
        messages=messages,
        max_tokens=48,
        temperature=0,
        stream=True,
        stream_options={"include_usage": True},
    )
    chunks, headers = list(stream), stream.response.headers
    return {
        "messages": len(messages),
        "before": headers.get("x-ctxmem-tokens-before"),
        "after": headers.get("x-ctxmem-tokens-after"),
        "counted_by_model": chunks[-1].usage and chunks[-1].usage.prompt_tokens,
        "reply": "".join(choice.delta.content or "" for c in chunks for choice in c.choices),
    }


def main() -> None:
    chosen = options()
    history = json.loads(binary.run("fit", str(chosen.file.resolve()), "--budget", WHOLE))
    ends = [index + 1 for index, message in enumerate(history) if message["role"] == "user"]
    requests = [history[: ends[len(ends) * n // chosen.points]] for n in range(chosen.points)]
    answered = history[: ends[-1] - 1] if ends[-1] == len(history) else history
    requests += [[*answered, {"role": "user", "content": text}] for text in chosen.question]
    try:
        print("direct:", json.dumps(ask(chosen.upstream, chosen.model, requests[-1])))
    except openai.APIStatusError as refusal:
        print(f"direct: {refusal.message}")
    with binary.Server("--upstream", chosen.upstream, "--budget", chosen.budget) as server:
        for messages in requests:
            result = ask(f"{server.url}/v1", chosen.model, messages)
            print(json.dumps(result, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
