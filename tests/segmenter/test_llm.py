"""The real `openai` client against a scripted server, and against a real one when one is named."""

import json
import os
import threading

import pytest

from vidsg_core.errors import InvalidInput, Unavailable
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_testing.chat_server import chat_server
from vidsg_testing.servers import free_port

CAPTION = "A man holds a cup."


def reply(*triplets):
    relations = [dict(zip(("subject", "predicate", "object"), one.split("/"), strict=True)) for one in triplets]
    return json.dumps({"sentences": [{"text": "From the LLM.", "simultaneous": False, "relations": relations}]})


@pytest.fixture
def server(monkeypatch):
    with chat_server(monkeypatch, lambda _: reply("person/holding/cup")) as server:
        yield server


def question(request):
    return json.loads(request["messages"][-1]["content"])


def test_a_reply_is_put_in_standard_form_counted_and_cached(server, parse):
    server.answer = lambda _: f"```json\n{reply('The Man/picks_up/Mugs', 'she/sit on/it')}\n```"
    first, second = parse([CAPTION, CAPTION]), parse([CAPTION])
    assert first.captions == second.captions * 2
    assert first.captions[0].sentences[0].triplets == [("person", "picking up", "mug"), ("person", "sitting on", None)]
    assert (first.counts["llm_prompt_tokens"], first.counts["llm_completion_tokens"]) == (100, 20)
    assert (len(server.requests), second.counts["llm_cache_hits"]) == (1, 1)


def test_a_caption_stays_text_and_only_its_own_key_is_sent(server, parse, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-another-server")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: for-another-server\nauthorization: for-another-server")
    monkeypatch.setenv("VIDSG_LLM_API_KEY", "own-key")
    caption = 'Un chat dit "}, {segment}"\n et dort.'
    assert parse([caption]).captions[0].problem is None
    assert question(server.requests[0]) == {"caption": caption}
    assert "another" not in server.requests[0]["headers"]
    assert "Bearer own-key" in server.requests[0]["headers"]


def test_request_fields_can_be_added_and_removed(server, parse, monkeypatch):
    monkeypatch.setenv("VIDSG_LLM_REQUEST", '{"temperature": null, "reasoning_effort": "low"}')
    parse([CAPTION])
    assert "temperature" not in server.requests[0]
    assert server.requests[0]["reasoning_effort"] == "low"


def test_nothing_is_sent_when_the_built_in_parser_is_chosen(server, triplets):
    assert triplets(CAPTION, parser="builtin") == ["person/holding/cup"]
    assert server.requests == []


@pytest.mark.parametrize("bad", ["I cannot help.", '{"sentences": [{"text": "A', '{"sentences": []}', None, 400, 413])
def test_an_unusable_reply_falls_back_and_is_not_kept(server, parse, bad):
    server.answer = lambda request: bad if question(request)["caption"] == CAPTION else reply()
    parsed = parse(["A dog barks.", CAPTION])
    assert [one.sentences[0].text for one in parsed.captions] == ["From the LLM.", CAPTION]
    assert parsed.counts["llm_fallbacks"] == 1
    server.answer = lambda _: reply()
    assert parse([CAPTION]).counts["llm_fallbacks"] == 0


def test_actions_have_no_object(server, parse):
    server.answer = lambda _: reply("man/sits down/", "man/clapping/hands", "man/picking up/something", "man/on/it")
    [sentence] = parse([CAPTION]).captions[0].sentences
    assert sentence.triplets == [("person", verb, None) for verb in ("sitting down", "clapping", "picking up")]


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "thinking", "thinking": [{"type": "text", "text": "{"}]}, {"type": "text", "text": reply("a/on/b")}],
        "<think>{maybe}</think>" + reply("a/on/b"),
    ],
)
def test_thinking_is_not_the_answer(server, triplets, content):
    server.answer = lambda _: content
    assert triplets(CAPTION) == ["a/on/b"]


def test_a_model_that_thinks_gets_more_tokens_or_fails_by_name(server, parse):
    starved = {"message": {"content": ""}, "finish_reason": "length"}
    server.answer = lambda request: reply() if request["max_tokens"] > 2000 else starved
    assert parse(["One.", "Two."]).counts["llm_fallbacks"] == 0
    assert len(server.requests) == 3
    server.answer = lambda _: starved
    with pytest.raises(Unavailable, match="limit on tokens"):
        parse([CAPTION])


def test_a_server_that_now_refuses_everything_fails_the_job(server, parse):
    parse(["Cached."])
    server.answer = lambda _: 400
    with pytest.raises(Unavailable, match="no such luck"):
        parse(["Cached.", CAPTION])
    answers = iter([reply(), 400, 400])
    server.answer = lambda _: next(answers)
    with pytest.raises(Unavailable, match="no such luck"):
        parse(["Paid for.", CAPTION])


def test_a_refused_first_caption_does_not_fail_the_job(server, parse):
    server.answer = lambda request: 400 if question(request)["caption"] == CAPTION else reply()
    assert parse([CAPTION, "A dog barks."]).counts["llm_fallbacks"] == 1


def test_the_cache_tells_models_and_settings_apart(server, parse, monkeypatch):
    parse([CAPTION])
    for name, value in [("MODEL", "other"), ("REQUEST", '{"top_p": 0.5}')]:
        monkeypatch.setenv(f"VIDSG_LLM_{name}", value)
        assert "llm_cache_hits" not in parse([CAPTION]).counts


def test_a_busy_server_is_asked_again(server, parse):
    answers = iter([429, 503, reply()])
    server.answer = lambda _: next(answers)
    assert parse([CAPTION]).counts["llm_fallbacks"] == 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (401, "refused the key"),
        (404, "model 'scripted'.*no such luck"),
        (400, "model 'scripted'.*no such luck"),
        (500, "500"),
        (b"{}", "chat completion"),
        (b"<html>", "chat completion"),
    ],
)
def test_a_failing_server_fails_the_job_by_name(server, parse, monkeypatch, answer, message):
    monkeypatch.setenv("VIDSG_LLM_API_KEY", "secret-key")
    server.answer = lambda _: answer
    with pytest.raises(Unavailable, match=f"127.0.0.1:{server.server_port}.*{message}") as failure:
        parse([CAPTION])
    assert "secret-key" not in str(failure.value)


def test_a_dead_server_fails_the_job_by_name(parse, monkeypatch):
    monkeypatch.setenv("VIDSG_LLM_URL", f"http://127.0.0.1:{free_port()}/v1")
    monkeypatch.setenv("VIDSG_LLM_MODEL", "any")
    monkeypatch.setenv("VIDSG_LLM_RETRIES", "0")
    with pytest.raises(Unavailable, match="cannot be reached"):
        parse([CAPTION])


@pytest.mark.parametrize(
    "settings",
    [{}, {"URL": "localhost:8080", "MODEL": "any"}, {"URL": "http://localhost", "CONCURRENCY": "0"}, {"REQUEST": "{"}],
)
def test_wrong_settings_are_named(parse, monkeypatch, settings):
    for name, value in settings.items():
        monkeypatch.setenv(f"VIDSG_LLM_{name}", value)
    with pytest.raises(InvalidInput, match="VIDSG_LLM_"):
        parse([CAPTION], parser="llm")


def test_requests_overlap_up_to_the_limit(server, parse, monkeypatch):
    monkeypatch.setenv("VIDSG_LLM_CONCURRENCY", "3")
    together, places = threading.Barrier(3, timeout=30), threading.Semaphore(3)

    def answer(request):
        if question(request)["caption"] == "Caption 0":
            return reply()
        if not places.acquire(blocking=False):
            return 401
        together.wait()
        places.release()
        return reply()

    server.answer = answer
    assert parse([f"Caption {number}" for number in range(10)]).counts["llm_requests"] == 10


def test_cancelling_does_not_wait_for_a_reply(server, parse):
    released, answered = threading.Event(), []
    server.answer = lambda _: answered.append(released.wait(30))

    def cancel(stage, done, total):
        if server.requests:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        parse([f"Caption {number}" for number in range(500)], progress=cancel)
    assert (len(server.requests), answered) == (1, [])
    released.set()


def test_voting_keeps_what_most_parses_say(server, triplets):
    ballots = [["man/holding/cup", "man/eating/cup"], ["person/holding/cups"], ["person/holding/cup", "cup/on/table"]]
    server.answer = lambda request: reply(*ballots[request["seed"]])
    assert triplets(CAPTION, votes=3) == ["person/holding/cup"]
    assert [request["temperature"] > 0 for request in server.requests] == [False, True, True]


def test_switches_change_the_prompt_and_its_examples(server, parse):
    parse([CAPTION])
    parse([CAPTION], coreference=False)
    parse([CAPTION], segment=False)
    usual, unresolved, whole = (json.loads(one["messages"][2]["content"])["sentences"] for one in server.requests)
    assert (usual[1]["text"], unresolved[1]["text"]) == ("The woman rinses the jug.", "She rinses it.")
    assert len(whole) == 1


def test_mapping_takes_only_labels_of_the_vocabulary(server, triplets):
    choices = {"dinghy": "boat", "yanking": "pulling", "gizmo": "gadget"}
    server.answer = lambda request: json.dumps({"label": choices[question(request)["word"]]})
    known = Vocabulary(objects=["person", "boat"], predicates=["pulling"])
    found = triplets("He yanks a dinghy and a gizmo.", known, parser="builtin", mapping="llm")
    assert found == ["person/pulling/boat"]


@pytest.mark.skipif("VIDSG_TEST_LLM_URL" not in os.environ, reason="VIDSG_TEST_LLM_URL names no real server")
def test_a_real_server(parse, monkeypatch):
    monkeypatch.setenv("VIDSG_LLM_URL", os.environ["VIDSG_TEST_LLM_URL"])
    monkeypatch.setenv("VIDSG_LLM_MODEL", os.environ.get("VIDSG_TEST_LLM_MODEL", "default"))
    monkeypatch.setenv("VIDSG_LLM_API_KEY", os.environ.get("VIDSG_TEST_LLM_API_KEY", ""))
    parsed = parse(["A woman holds an umbrella."])
    assert parsed.counts["llm_fallbacks"] == 0
    assert parsed.counts["llm_completion_tokens"] > 0
    assert "umbrella" in [triplet.object for one in parsed.captions[0].sentences for triplet in one.triplets]
