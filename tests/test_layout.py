import ast
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def test_memory_never_imports_chat():
    imports = {path: set(imported_packages(path)) for path in CHECKOUT.glob("memory/**/*.py")}
    assert any("django" in packages for packages in imports.values())
    assert [path for path, packages in imports.items() if "chat" in packages] == []
