"""Schemathesis against the OpenAPI document, from a fixed seed. TROTH_FUZZ_EXAMPLES makes it longer."""

import os

import hypothesis
import requests
import schemathesis
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
SETTINGS = hypothesis.settings(
    max_examples=int(os.environ.get("TROTH_FUZZ_EXAMPLES", 10)),
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def test_no_request_breaks_the_server_or_its_document(site, url, seed, subtests):
    schema = schemathesis.openapi.from_dict(site.client.get("/openapi.json").json())
    schema.config.generation.update(with_security_parameters=False)
    statuses = set()
    with requests.Session() as session:
        session.trust_env = False
        sending = {"base_url": url, "session": session, "headers": site.bearer(operator=True)}
        for operation in (result.ok() for result in schema.get_all_operations()):
            site.memory.forget_scope()
            ids = seed(site.memory)
            real = ids[
                {"reviews": "review", "tombstones": "tombstone"}.get(operation.path.split("/")[2], "new")
            ]
            with subtests.test(operation.label):
                statuses |= fuzz(operation, real, sending)
    assert {200, 404, 422} <= statuses


def fuzz(operation, real_id, sending):
    valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)
    statuses = set()

    @hypothesis.seed(1)
    @SETTINGS
    @hypothesis.given(valid | invalid, st.booleans())
    def send(case, as_drawn):
        if not as_drawn:  # a random id or scope ends most requests at the door
            case.path_parameters = dict.fromkeys(case.path_parameters, real_id)
            case.headers.pop("Troth-Within", None)
        statuses.add(case.call_and_validate(checks=CHECKS, **sending).status_code)

    send()
    return statuses
