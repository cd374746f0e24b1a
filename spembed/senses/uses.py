"""One occurrence of a word, in its sentence."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Use:
    before: str
    target: str
    after: str
    file: str = ""
    line: int = 0

    @property
    def sentence(self) -> str:
        return self.before + self.target + self.after
