"""Names the members of a fixture's list-valued parameter, for ASV."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

KEYWORD = "fixture_param_names"


def setFixtureParamNames(request: Any, orderedParamNameList: Sequence[str]) -> None:
    """Call it inside a parametrised fixture."""
    members = request.param if isinstance(request.param, list | tuple) else [request.param]
    # A tuple with one name is one value, such as a shape.
    is_one_value = isinstance(request.param, tuple) and len(orderedParamNameList) == 1
    names = [orderedParamNameList[index] for index in range(1 if is_one_value else len(members))]
    request.keywords[KEYWORD] = {**request.keywords.get(KEYWORD, {}), request.fixturename: names}


def params_of(item: Any) -> dict[str, str]:
    named = item.keywords.get(KEYWORD, {})
    params: dict[str, object] = {}
    for name, value in getattr(getattr(item, "callspec", None), "params", {}).items():
        is_split = isinstance(value, list | tuple) and len(value) == len(named.get(name, ()))
        members = value if is_split else [value]
        params |= dict(zip(named[name], members, strict=True)) if name in named else {name: value}
    return {name: "NaN" if value is None else str(value) for name, value in params.items()}
