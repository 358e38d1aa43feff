"""What the LLM is asked, and the shapes of its answers. A caption only ever enters as a JSON value."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from vidsg_core.vocabulary.english.word_lists import read_table
from vidsg_platform.llm import Messages

_PROMPTS = read_table(__package__, "prompts.toml")


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Relation(Closed):
    subject: str
    predicate: str
    object: str | None


class Step(Closed):
    text: str
    simultaneous: bool
    relations: list[Relation]


class Steps(Closed):
    sentences: list[Step] = Field(min_length=1)


class Choice(Closed):
    label: str | None


def parsing_messages(caption: str, *, segment: bool, coreference: bool) -> Messages:
    prompt = _PROMPTS["parsing"]
    switches = {"segment": segment, "coreference": coreference}
    rules = prompt["rules"].format(**{name: prompt[name]["on" if on else "off"] for name, on in switches.items()})
    shots = []
    for example in prompt["examples"]:
        steps = [_step(event if coreference else event | event.get("unresolved", {})) for event in example["events"]]
        if not segment:
            relations = [relation for step in steps for relation in step.relations]
            steps = [Step(text=" ".join(step.text for step in steps), simultaneous=False, relations=relations)]
        shots.append(({"caption": example["caption"]}, Steps(sentences=steps)))
    return _conversation(rules, shots, {"caption": caption})


def _step(event: dict[str, Any]) -> Step:
    triplets = (relation.split("/") for relation in event["relations"])
    relations = [Relation(subject=one[0], predicate=one[1], object=one[2] or None) for one in triplets]
    return Step(text=event["text"], simultaneous=event.get("simultaneous", False), relations=relations)


def mapping_messages(word: str, labels: Sequence[str]) -> Messages:
    prompt = _PROMPTS["mapping"]
    shots = [
        ({"labels": one["labels"], "word": one["word"]}, Choice(label=one.get("label"))) for one in prompt["examples"]
    ]
    return _conversation(prompt["rules"], shots, {"labels": list(labels), "word": word})


def _conversation(rules: str, shots: Sequence[tuple[object, BaseModel]], question: object) -> Messages:
    turns = [("system", rules)]
    for asked, answer in shots:
        turns += [("user", json.dumps(asked, ensure_ascii=False)), ("assistant", answer.model_dump_json())]
    turns.append(("user", json.dumps(question, ensure_ascii=False)))
    return [{"role": role, "content": content} for role, content in turns]
