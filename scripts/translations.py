"""Update assistant/ui/texts/ja.json from the English templates in the source, and list those without Japanese.

A new template is added with an empty translation: fill it in. A template that is no longer used is removed, and printed
with its translation, which a reworded template can reuse.
"""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import assistant
from assistant.night.ledger import PaymentMistake
from assistant.presentation.i18n import TEXTS_DIRECTORY, load_catalog
from assistant.referee.questions import AnswerKind, QuestionKind
from assistant.rules.payments import Bonus, Cap, Outcome
from assistant.vision.capture.image_quality import ADVICE

PACKAGE_DIRECTORY = Path(assistant.__path__[0])
ENGLISH_ONLY_PACKAGES = {"cli", "benchmark", "training", "simulate"}  # their errors reach only the terminal
TRANSLATION_FUNCTIONS = {"tr", "translate"}
TEMPLATE_ENUMS = (Outcome, Bonus, Cap, PaymentMistake, QuestionKind, AnswerKind)


def parse_modules() -> dict[Path, ast.Module]:
    """Return each module's syntax tree, by its path relative to the package."""
    return {
        path.relative_to(PACKAGE_DIRECTORY): ast.parse(path.read_bytes()) for path in PACKAGE_DIRECTORY.rglob("*.py")
    }


def find_error_classes(modules: dict[Path, ast.Module]) -> set[str]:
    """Return the names of `InputError` and all of its subclasses."""
    bases_by_class = [
        (node.name, set(map(ast.unparse, node.bases)))
        for module in modules.values()
        for node in ast.walk(module)
        if isinstance(node, ast.ClassDef)
    ]
    names = {"InputError"}
    while subclasses := {name for name, bases in bases_by_class if bases & names} - names:
        names |= subclasses
    return names


def find_calls(module: ast.Module, function_names: set[str]) -> Iterator[ast.Call]:
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in function_names:
            yield node


def collect_templates() -> set[str]:
    modules = parse_modules()
    function_names = TRANSLATION_FUNCTIONS | find_error_classes(modules)
    templates = {member.value for enum in TEMPLATE_ENUMS for member in enum} | set(ADVICE.values())
    for path, module in modules.items():
        if path.parts[0] not in ENGLISH_ONLY_PACKAGES:
            for call in find_calls(module, function_names):
                match call.args:
                    case [ast.Constant(value=str(template)), *_]:
                        templates.add(template)
    return templates


def update_catalog() -> list[str]:
    """Rewrite the catalog, and return the templates that have no translation."""
    old_catalog = load_catalog("ja")
    catalog = {template: old_catalog.get(template, "") for template in sorted(collect_templates())}
    for template in sorted(old_catalog.keys() - catalog.keys()):
        print(f"Removed: {template} → {old_catalog[template]}")
    (TEXTS_DIRECTORY / "ja.json").write_bytes(f"{json.dumps(catalog, ensure_ascii=False, indent=2)}\n".encode())
    return [template for template, translation in catalog.items() if not translation]


if __name__ == "__main__":
    sys.exit("\n".join(f"No Japanese: {template}" for template in update_catalog()) or None)
