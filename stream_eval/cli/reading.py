"""The options of every command that reads files, declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from stream_eval.cli import options

if TYPE_CHECKING:
    from stream_eval.settings import Settings


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="Reading files")


@dataclass
class Reading:
    """All but `config` are settings of the same name."""

    step: options.Step = None
    timezone: options.Timezone = None
    config: options.Config = None
    map: options.Map = None
    where: Annotated[
        list[str] | None,
        _option("CONDITION", "Keep the rows where it holds: 'site = north'. Repeatable."),
    ] = None
    issue_time: Annotated[
        str | None, _option("TIME", "When the predictions were made, if no column says.")
    ] = None
    date_order: Annotated[str | None, _option("dmy|mdy", "How to read 03/04/2026.")] = None
    decimal: Annotated[str | None, _option("point|comma", "The decimal mark.")] = None
    epoch_unit: Annotated[
        str | None, _option("s|ms|us|ns", "The unit of epoch numbers; ms if not given.")
    ] = None
    encoding: Annotated[str | None, _option("NAME", "For text that is not UTF-8: cp1252.")] = None
    sheet: Annotated[str | None, _option("NAME", "The worksheet, where there are several.")] = None

    def settings(self, defaults: dict[str, Any] | None = None, **flags: Any) -> "Settings":
        """Settings from these options and the command's other `flags`."""
        from stream_eval.settings import load_settings

        own = asdict(self) | {"map": options.parse_map(self.map), "where": self.where or None}
        del own["config"]
        return load_settings(self.config, own | flags, defaults)


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of `Reading` in place of a command's parameter `reading`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        reading = Reading(**{field.name: given.pop(field.name) for field in fields(Reading)})
        command(reading=reading, **given)

    own = [one for one in inspect.signature(command).parameters.values() if one.name != "reading"]
    shared = inspect.signature(Reading).parameters.values()
    parameters = [*own, *(one.replace(kind=one.KEYWORD_ONLY) for one in shared)]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {one.name: one.annotation for one in parameters}
    return gathered
