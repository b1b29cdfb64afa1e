"""Training's options, under the command line's names."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal, TypedDict

from ._labels import spell
from ._protos import Message, enum_word, enum_words, message_class
from .errors import input_error

Choice = bool | Literal["on", "off", "auto"]


class TrainOptions(TypedDict, total=False):
    """The recipe, and the search for what it leaves out. Each is the flag of "svmtree train" with that name."""

    kernel: Literal["auto", "rbf", "laplace", "linear", "poly", "sigmoid"] | None
    cost: float | None
    gamma: float | None
    degree: int | None
    coef0: float | None
    scale: Literal["auto", "minmax", "standard", "rank", "none"] | None
    impute: Literal["mean", "median"] | None
    loss: Literal["auto", "hinge", "squared-hinge"] | None
    feature_weights: Choice | None
    budget: int | Literal["auto", "all", "needed"] | None
    structure: str | None
    runoff: Choice | None
    calibrate: Choice | None
    class_weight: Literal["balanced"] | Mapping[Hashable, float] | None
    tolerance: float | None
    max_iterations: int | None
    group: Hashable
    tune: Literal["quick", "full"] | None
    costs: Sequence[float] | None
    gammas: Sequence[float] | None
    folds: int | None
    seed: int | None
    metric: Literal["accuracy", "balanced-accuracy"] | None


# The fields of the API's TrainOptions that have other names here.
_FIELDS = {"runoff": "runoff_choice", "group": "group_column", "tune": "search"}
_SEARCH = ("tune", "costs", "gammas", "folds", "seed", "metric")
_LISTS = ("costs", "gammas")


def to_message(options: Mapping[str, object]) -> Message:
    message = message_class("svmtree.model.v1.TrainOptions")()
    for name, value in options.items():
        if name not in TrainOptions.__annotations__:
            raise TypeError(f"train() got an unexpected keyword argument {name!r}")
        if value is not None:
            try:
                _set(message.tune if name in _SEARCH else message, _FIELDS.get(name, name), value)
            except (TypeError, ValueError) as error:
                raise input_error(f"`{name}` cannot be {value!r}: {error}", option=name) from None
    return message


def _set(message: Message, field: str, value: object) -> None:
    if field == "class_weight":
        if isinstance(value, Mapping):
            message.class_weights.update({spell(label): weight for label, weight in value.items()})
        elif value == "balanced":
            message.balanced = True
        else:
            raise ValueError('give "balanced", or a weight for each of some labels')
    elif field in _LISTS:
        getattr(message, field).extend(value)
    elif field in ("budget", "group_column"):
        setattr(message, field, spell(value))
    elif message.DESCRIPTOR.fields_by_name[field].enum_type:
        words = enum_words(message, field)
        word = ("on" if value else "off") if isinstance(value, bool) else str(value)
        if word not in words:
            raise ValueError(f"choose from {', '.join(words)}")
        setattr(message, field, words[word])
    else:
        setattr(message, field, value)


def from_message(message: Message) -> dict[str, object]:
    names = {field: name for name, field in _FIELDS.items()}
    options: dict[str, object] = {}
    for part in message, message.tune:
        for field, value in part.ListFields():
            if field.name in ("balanced", "class_weights"):
                options["class_weight"] = "balanced" if message.balanced else dict(value)
            elif field.enum_type:
                options[names.get(field.name, field.name)] = enum_word(part, field.name)
            elif field.name != "tune":
                options[names.get(field.name, field.name)] = list(value) if field.name in _LISTS else value
    return options
