from graphs.sources.connectors.folder import Folder, FolderOptions


async def test_a_link_into_a_dot_folder_or_out_of_the_folder_is_skipped(tmp_path):
    (root := tmp_path / "docs").joinpath(".ssh").mkdir(parents=True)
    for path in (root / ".ssh/a.txt", root / "app.py", root / "package-lock.json", tmp_path / "b"):
        path.write_text("words")
    links = {"in.txt": ".ssh/a.txt", "keys": ".ssh", "out.txt": "../b", "same.py": "app.py"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    folder = Folder(FolderOptions(path=root), None, tmp_path / "cache")
    assert {entry.path async for entry in folder.entries()} == {"app.py", "same.py"}
    assert {problem.split()[0] for problem in folder.problems} == {"in.txt", "keys", "out.txt"}
