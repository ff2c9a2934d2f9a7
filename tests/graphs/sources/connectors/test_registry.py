import pytest

from graphs.errors import Failure
from graphs.settings import GraphSettings
from graphs.sources.connectors.registry import BUILT_IN, read_sources

TOKEN = "ntn_secret: #value"


@pytest.fixture
def sources(tmp_path):
    def sources(text, **settings):
        (file := tmp_path / "config" / "all.yml").parent.mkdir(exist_ok=True)
        file.write_text(text)
        found = read_sources(GraphSettings(sources=file, **settings), {"TOKEN": TOKEN})
        return {source.name: source for source in found}

    return sources


def test_every_type_is_read_with_its_variables_and_paths(sources, tmp_path):
    found = sources(
        """
        handbook: {type: folder, path: ./handbook, url: "https://wiki.example/files/"}
        app:      {type: git, url: "https://git.example/acme/app", token: "${TOKEN}"}
        help:     {type: Website, url: "https://help.example/", audience: Everyone}
        people:
          type: notion
          roots: ["0123456789abcdef0123456789abcdef"]
          token: ${TOKEN}
          audience: C0PEOPLE
        wiki:     {type: confluence, url: "https://acme.example", spaces: [NO], token: t}
        drive:    {type: drive, folders: [1A2b3C4d5E6f7G8h9I0j1K2l3M4n5O6p], key_file: key.json}
        """,
        docs_dir=tmp_path,
        docs_audience="everyone",
    )
    assert [source.audience for source in found.values()] == [
        *("everyone", "members", "members", "everyone", "C0PEOPLE", "members", "members", "public")
    ]
    connectors = {name: source.connect() for name, source in found.items()}
    assert {each.name for each in connectors.values()} >= BUILT_IN.keys()
    assert connectors["handbook"].options.path == tmp_path / "config" / "handbook"
    assert connectors["people"].options.token.get_secret_value() == TOKEN
    assert list(connectors["wiki"].options.spaces) == ["NO"]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("a: {type: foldr}", "a: there is no type foldr. Did you mean folder?"),
        ("a: ./docs", "a: it needs a `type`"),
        ("a: {type: folder}", "a folder source needs `path`"),
        ("a: {type: folder, path: x, audiance: everyone}", "Did you mean audience?"),
        ("a: {type: folder, path: x, audience: '#hr'}", "`audience` must be members"),
        ("a: {type: folder, path: x, url: '${TOKEN}'}", "`url` must be an address"),
        ("a: {type: git, url: x, token: '${OTHER}'}", "OTHER is not set"),
        ("a: {type: git, token: ${TOKEN}}", "in quotes"),
        ("a: {type: folder, path: x}\na: {type: folder, path: y}", "line 2"),
        ("a: {type: git, token: ntn_secret\nb", "not valid YAML"),
        ("- type: folder", "must name each source"),
        ("../a: {type: folder, path: x}", "letters, digits"),
        ("manual: {type: folder, path: x}", "Footnote's own manual"),
        ("a: {type: x}\nb: {type: y}", "b: there is no type y"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(sources, text, fix):
    with pytest.raises(Failure) as caught:
        sources(text)
    assert fix in str(caught.value)
    assert "ntn_secret" not in str(caught.value)


def test_sources_yml_is_the_default_and_may_be_empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not GraphSettings().has_sources
    (tmp_path / "sources.yml").write_text("# Nothing yet.\n")
    assert GraphSettings().has_sources
    assert [source.name for source in read_sources(GraphSettings(), {})] == ["manual"]
