"""Users' text, kept as text in each format, and the spelling of numbers."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

# The axes of a study, by their names in a config and in a sentence.
AXES = {"label_noise": "label noise", "feature_noise": "feature noise", "train_rows": "training rows"}

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# An underscore inside a word starts no emphasis, so `heart_scale` stays readable in a terminal.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return name.capitalize() if letter.isupper() else name


_MATHS = {"±": r"\pm", "×": r"\times", "≥": r"\geq", "≤": r"\leq", "−": "-", "‖": r"\|", "≈": r"\approx"}
_MATHS["²"] = "{}^2"
_MATHS |= {letter: "\\" + _greek_command(letter) for letter in _GREEK}
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    # After a row's `\\`, a bare bracket or star would be read as its argument.
    | {sign: f"{{{sign}}}" for sign in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {sign: rf"\ensuremath{{{command}}}" for sign, command in _MATHS.items()}
)


def one_line(text: str) -> str:
    """The text with single spaces in place of line breaks and control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX))


def spreadsheet(text: str) -> str:
    """A CSV field that no spreadsheet runs as a formula. Labels such as -1 and +1 keep their spelling."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if is_formula else text


def figure_text(text: str) -> str:
    """Text that matplotlib does not read as mathematics."""
    return one_line(text).replace("$", r"\$")


def file_stem(text: str) -> str:
    """A safe part of a file name, which differs for different texts even where case is ignored."""
    safe = re.sub(r"[^a-z0-9_-]+", "_", text.lower())[:40]
    return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def spoken(name: str) -> str:
    return name.replace("_", " ")


def level_text(level: Mapping[str, int | float]) -> str:
    return ", ".join(f"{AXES[axis]} {value:,}".removesuffix(".0") for axis, value in level.items())


def slug(title: str) -> str:
    """One of our own titles, for a file name or a LaTeX label."""
    return "-".join(re.findall(r"[a-z0-9.]+", unicodedata.normalize("NFKC", title).lower().replace(",", "")))


def significant(number: float) -> str:
    """Three significant digits or all the whole ones, with no exponent."""
    decimals = max(0, 2 - math.floor(math.log10(abs(number)))) if number else 0
    return f"{number:,.{decimals}f}"


def parameter(value: Any) -> str:
    """A value as a config would spell it: 2^-10 and not 0.000976562."""
    if not isinstance(value, float):
        return str(value)
    mantissa, exponent = math.frexp(value)
    return f"2^{exponent - 1}" if mantissa == 0.5 and value < 0.125 else f"{value:g}"


def parameters(params: Mapping[str, Any], separator: str = ", ") -> str:
    return separator.join(f"{name}={parameter(value)}" for name, value in params.items())
