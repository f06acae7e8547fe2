"""A client of /api that holds every request and response to the server's OpenAPI document."""

import json
from typing import Any
from urllib.parse import quote

import httpx
from jsonschema import Draft202012Validator

from upstream import Json

JSON = "application/json"


class DescribedApi:
    def __init__(self, url: str) -> None:
        self.http = httpx.Client(base_url=url, timeout=60)
        self.document = self.http.get("/api/openapi.json").json()
        self.succeeded: set[tuple[str, str]] = set()

    @property
    def operations(self) -> set[tuple[str, str]]:
        paths = self.document["paths"].items()
        return {(method, path) for path, methods in paths for method in methods}

    def __call__(
        self, line: str, body: Json | None = None, status: int = 200, **values: Any
    ) -> Any:
        """Sends `line`, such as `GET /api/memories/{id}`. Other values go in the query."""
        method, template = line.lower().split()
        operation = self.document["paths"][template][method]
        described = {parameter["name"] for parameter in operation.get("parameters", [])}
        assert values.keys() <= described
        path = template.format(**{name: quote(str(v), safe="") for name, v in values.items()})
        query = {name: value for name, value in values.items() if f"{{{name}}}" not in template}
        response = self.http.request(method, path, params=query, json=body)
        assert response.status_code == status, response.text

        responses = operation["responses"]
        if status < 400:
            self.succeeded.add((method, template))
            documented = responses[str(status)]
            if body is not None:
                self.check(body, operation["requestBody"]["content"][JSON]["schema"])
        else:
            names = [str(status), f"{status // 100}XX", "default"]
            documented = next(responses[name] for name in names if name in responses)
        media = response.headers["content-type"].partition(";")[0]
        content = self._resolved(documented)["content"][media]
        if media != JSON:
            return response.text
        self.check(response.json(), content["schema"])
        return response.json()

    def check(self, value: object, schema: Json) -> None:
        whole = {**schema, "components": self.document["components"]}
        checker = Draft202012Validator.FORMAT_CHECKER
        Draft202012Validator(whole, format_checker=checker).validate(value)
        # A schema that names no fields would accept anything.
        if isinstance(value, dict):
            closed = {"allOf": [schema], "unevaluatedProperties": False}
            Draft202012Validator({**closed, "components": whole["components"]}).validate(value)

    def _resolved(self, described: Json) -> Json:
        if "$ref" not in described:
            return described
        _, _, kind, name = described["$ref"].split("/")
        return self.document["components"][kind][name]


def events(stream: str) -> list[tuple[str, Json]]:
    """The name and data of each server-sent event."""
    fields = (dict(row.split(":", 1) for row in rows.splitlines()) for rows in stream.split("\n\n"))
    return [(f["event"].strip(), json.loads(f["data"])) for f in fields if "data" in f]
