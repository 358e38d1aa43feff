"""Vocabulary files."""

import json

from vidsg_core.errors import InvalidInput
from vidsg_core.files.text import decode_text, describe_error, fold_key
from vidsg_core.schemas.vocabulary import Vocabulary


def read_vocabulary(content: bytes, name: str) -> Vocabulary:
    try:
        fields = json.loads(decode_text(content, name))
        if not isinstance(fields, dict):
            raise ValueError('it must be a JSON object with "objects" and "predicates"')
        return Vocabulary.model_validate({fold_key(key): value for key, value in fields.items()})
    except RecursionError:
        raise InvalidInput(f"The vocabulary {name} is nested too deeply.") from None
    except json.JSONDecodeError as error:
        raise InvalidInput(f"The vocabulary {name} is not valid JSON: {error}.") from error
    except ValueError as error:
        raise InvalidInput(f"The vocabulary {name} is malformed: {describe_error(error)}.") from error
