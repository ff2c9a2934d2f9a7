"""Tells which files are documents, and of what format."""

import re
from pathlib import PurePosixPath


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


MARKDOWN = _suffixes("md markdown mdx")
ASCIIDOC = _suffixes("adoc asciidoc")
PROSE = _suffixes("txt text rst")
HTML = _suffixes("html htm xhtml")
OFFICE = _suffixes("docx pptx xlsx xlsm ods odt msg")
TABLES = _suffixes("csv tsv")
CODE = _suffixes(
    "bash bat c cc cfg cjs clj cmake conf cpp cs css dart erl ex exs go gql gradle graphql groovy "
    "h hcl hpp hs ini java jl js json json5 jsonc jsonl jsx kt kts log lua m mjs mk nix php pl "
    "prisma properties proto ps1 py pyi r rb rs scala scss sh sql svelte swift tex tf toml ts tsx "
    "vb vue xml yaml yml zig zsh"
)
_OTHERS = _suffixes("pdf xls rtf eml ics org srt vtt")
_DOCUMENTS = MARKDOWN | ASCIIDOC | PROSE | HTML | OFFICE | TABLES | _OTHERS
_BARE_PROSE = {"readme", "changelog", "license", "notes", "faq"}
_BARE_CODE = {"dockerfile", "makefile", "jenkinsfile", "gemfile", "procfile", "codeowners"}
_GENERATED = re.compile(
    r"[.-](?:min|bundle)\.(?:js|css)$|[.-]lock\.(?:json|ya?ml|hcl)$|\.(?:lockb?|(?:js|css)\.map)$"
    r"|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json)$"
)


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def is_pdf(suffix: str, data: bytes) -> bool:
    """Return True if the content is a PDF. A file that is named so may have junk in front."""
    return b"%PDF-" in data[: 1024 if suffix == ".pdf" else 8]


def is_code(name: str) -> bool:
    """Return True for source code and data files, which are read unchanged and cited by line."""
    return suffix_of(name) in CODE or PurePosixPath(name).name.lower() in _BARE_CODE


def is_generated(name: str) -> bool:
    """Return True for what a tool wrote for other tools: a lock file or a minified script."""
    return bool(_GENERATED.search(name.lower()))


def is_document(name: str) -> bool:
    """Return True if a file of this name is worth indexing. `read_document` takes any text."""
    is_prose = suffix_of(name) in _DOCUMENTS or PurePosixPath(name).name.lower() in _BARE_PROSE
    return is_prose or (is_code(name) and not is_generated(name))
