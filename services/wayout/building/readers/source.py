"""A file that is being read as a building."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from wayout.building.readers.place import Place

MAX_FILE_BYTES = 64 * 1024 * 1024
_FIRST_CONTENT = re.compile(r"^[ \t]*+([^\s#].{0,200})", re.MULTILINE)
_YAML_START = re.compile(r"""---(\s|$)|%YAML|["']?\w[\w -]*["']? *:(\s|$)""")
_YAML_BLOCK = re.compile(r"^ *+(doors|rooms|grid|levels|image|wayout) *:(\s|$)", re.MULTILINE | re.IGNORECASE)


@dataclass(eq=False)
class Source:
    path: Path
    goals: Sequence[str] = ()  # replace the file's own
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.path.stem.removesuffix(".building").removesuffix(".lif")

    def at(self, line: int | None = None) -> Place:
        return Place(self.path, line)

    @cached_property
    def text(self) -> str:
        try:
            with self.path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size or MAX_FILE_BYTES  # a pipe has none
                data = file.read(min(size, MAX_FILE_BYTES) + 1)
        except OSError as error:
            raise self.at().error("this is a folder" if self.path.is_dir() else error.strerror) from None
        if len(data) > MAX_FILE_BYTES:
            raise self.at().error(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB, which is the limit")
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self.at(data.count(b"\n", 0, error.start) + 1).error(
                "this is not UTF-8 text. Save it as UTF-8 (from a spreadsheet, as 'CSV UTF-8'); "
                "for a ROS map, give its YAML file"
            ) from None
        if "\0" in text:
            raise self.at().error("this is not UTF-8 text: it holds zero bytes. Save it as UTF-8")
        if not text.strip():
            raise self.at().error("the file is empty")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def document(self) -> dict[str, Any]:
        """The file's keys and values if it is JSON or YAML; empty if it is neither."""
        first = content[1] if (content := _FIRST_CONTENT.search(self.text)) else ""
        named_yaml = self.path.suffix.lower() in (".yaml", ".yml")
        named_json = self.path.suffix.lower() in (".json", ".geojson") and not first.startswith("[")
        if named_json or (first.startswith("{") and not named_yaml):
            document = self._parse_json()
        elif named_yaml or (_YAML_START.match(first) and _YAML_BLOCK.search(self.text)):
            from wayout.building.readers.yaml_tree import parse_yaml  # a table needs no PyYAML

            document = parse_yaml(self.text, self.at)
        else:
            return {}
        if not document or not isinstance(document, dict):
            raise self.at().error("expected keys such as 'goals:' and 'doors:'")
        return document

    def _parse_json(self) -> Any:
        try:
            # Numbers stay text, as they do in YAML, so that a room called 1.10 keeps its name.
            return json.loads(self.text, parse_float=str, parse_int=str, parse_constant=str)
        except json.JSONDecodeError as error:
            raise self.at(error.lineno).error(f"this is not valid JSON: {error.msg}") from None
        except RecursionError:
            raise self.at().error("the JSON is nested too deeply") from None
