import json
import shutil

import pytest

from banksman.check.servers import read_host_config
from tests.support.checking import Project, severities, verdicts
from tests.support.needs import shared_data

TOKEN = "gh" + "p_" + "aB3dE6gH9" * 4
PASSWORD = "tr0ub4" + "dor&3x"
DOCS = {"type": "http", "url": "https://docs.example.com/mcp"}
KEY = "-----{} PRIVATE KEY-----\n{}-----{} PRIVATE KEY-----\n"
SHA = "0123456789abcdef" * 4


def claude(**entry):
    return {".mcp.json": {"mcpServers": {"docs": entry}}}


def running(line):
    command, *args = line if isinstance(line, list) else line.split()
    return claude(command=command, args=args)


def agent(front_matter):
    return {".github/agents/a.agent.md": f"---\nname: a\n{front_matter}\n---\nHelp.\n"}


@pytest.mark.parametrize(
    ("line", "pinned"),
    [
        ("npx -y pkg", False),
        ("npx @scope/pkg", False),
        ("npx pkg@^1.2.3", False),
        ("npx pkg@1", False),
        ("npx pkg --version=1.2.3 other@1.2.3", False),
        ("npx -p a@1.2.3 -p b run", False),
        ("npx example/repo", False),
        ("C:\\nodejs\\npx.CMD pkg", False),
        ("cmd /c npx -y pkg", False),
        (["bash", "-lc", "cd /srv && npx -y pkg"], False),
        (["npx -y pkg"], False),
        ("env A=1 uvx pkg", False),
        ("pnpm dlx pkg", False),
        ("bunx pkg", False),
        ("uvx --python 3.12 pkg", False),
        ("uvx pkg>=1.2", False),
        ("uvx pkg==1.*", False),
        ("uvx --from git+https://example.com/a/b@main b", False),
        ("uv run --with pkg server.py", False),
        ("pipx run pkg", False),
        ("docker run -i --rm -p 80:80 -e A image", False),
        ("podman run registry.example.com:5000/image", False),
        ("docker --context x run image:latest", False),
        ("go run example.com/a/b@latest", False),
        ("deno run -A npm:pkg", False),
        ("npx -y @scope/pkg@1.2.3-beta.1", True),
        ("npx --registry https://example.com --package=pkg@1.2.3 run", True),
        ("npx pkg@${VERSION}", True),
        ("npx ./local", True),
        ("cmd /c npx pkg@1.2.3", True),
        ("uvx pkg[extra]==1.2", True),
        ("uvx pkg@1.2.3", True),
        (f"uvx --from git+https://example.com/a/b@{SHA[:40]} b", True),
        ("pipx run --spec pkg==1.2.3 run", True),
        ("uv run --directory /srv server.py", True),
        (f"docker run -it --init --network host image@sha256:{SHA}", True),
        ("docker run -v ${HOME}:/home image:v1.2.3-alpine", True),
        ("docker exec -i running server", True),
        ("docker compose run server", True),
        ("pnpm dev", True),
        ("node server.js npx", True),
    ],
)
def test_a_server_must_name_what_it_runs_exactly(line, pinned, project):
    findings = project.check(running(line), "unpinned-server")

    assert severities(findings) == ([] if pinned else ["error"])


def test_a_package_that_the_project_depends_on_is_pinned_by_its_lock_file(project):
    manifest = {"package.json": {"devDependencies": {"nx": "^20.0.0"}}}

    assert project.check(manifest | running("npx nx mcp"), "unpinned-server") == []
    assert len(project.check(running("npx nx@latest mcp"), "unpinned-server")) == 1


@pytest.mark.parametrize(
    ("files", "secret"),
    [
        (claude(command="x", env={"ANYTHING": TOKEN}), TOKEN),
        (claude(command="x", env={"DB_PASSWORD": PASSWORD}), PASSWORD),
        (claude(command="x", env={"ADO_PAT": PASSWORD}), PASSWORD),
        (claude(command="x", env={"API_KEY": f"${{KEY:-{PASSWORD}}}"}), PASSWORD),
        (claude(command="x", env={"PASSWORD": 'pä"ss\\w0rd-9'}), "w0rd-9"),
        (claude(command="npx", args=["pkg", "--api-key", PASSWORD]), PASSWORD),
        (claude(command="docker", args=["run", "-e", f"TOKEN={PASSWORD}", "image"]), PASSWORD),
        (claude(command="x", args=[f"postgresql://app:{PASSWORD}@db.example.com/x"]), PASSWORD),
        (claude(command="uvx", args=[f"git+https://{TOKEN}@example.com/a/b"]), TOKEN),
        (claude(**DOCS, headers={"Authorization": f"Bearer {PASSWORD}"}), PASSWORD),
        (claude(url=f"http://docs.example.com/mcp?api_key={SHA[:32]}"), SHA[:32]),
        ({".mcp.json": json.dumps(running(f"npx pkg --token {PASSWORD}")[".mcp.json"])}, PASSWORD),
        ({".vscode/mcp.json": f'{{\n// "old": "{TOKEN}"\n}}'}, TOKEN),
        ({".vscode/mcp.json": f'{{"servers": "{TOKEN}" "broken"'}, TOKEN),
        ({".codex/config.toml": f'[mcp_servers.a]\nbearer_token = "{PASSWORD}"\n'}, PASSWORD),
        ({"banksman.yaml": f"credentials:\n  cisco: {{password: '{PASSWORD}'}}\n"}, PASSWORD),
        ({"AGENTS.md": KEY.format("BEGIN", f"{SHA}\n" * 3, "END")}, SHA),
        ({"AGENTS.md": f"Sign in with {TOKEN}, then run `npm run gone`.\n"}, TOKEN),
    ],
)
def test_a_written_secret_is_an_error_that_no_output_repeats(files, secret, project):
    assert severities(project.check(files, "literal-secret")) == ["error"]

    project.run("check", "--update-baseline", "--baseline=known.json")
    outputs = [
        project.run("check", "--format", f).output for f in ("text", "json", "sarif", "github")
    ]
    for output in [*outputs, (project.root / "known.json").read_text()]:
        assert "literal-secret" in output
        assert secret not in output


@pytest.mark.parametrize(
    "value",
    [
        *("${TOKEN}", "${TOKEN:-}", "$TOKEN", "%TOKEN%", "${env:TOKEN}", "${input:token-1}"),
        *("${{ secrets.COPILOT_MCP_TOKEN2 }}", "Bearer ${TOKEN}", "COPILOT_MCP_TOKEN", ""),
        *(
            "your_token_here",
            "<YOUR-TOKEN>",
            "gh" + "p_" + "x" * 36,
            "op://team/docs/token",
            "true",
        ),
        *("/run/secrets/token", "./service-account-1.json", "$(gh auth token)"),
        *("/home/ci/.ssh/id_ed25519", "not-needed"),
    ],
)
def test_variables_paths_and_stand_ins_are_not_secrets(value, project):
    files = claude(command="x", args=["--token", value], env={"API_TOKEN": value})

    assert project.check(files, "literal-secret") == []


@pytest.mark.parametrize("value", ["lm-studio", "secrets/gcp", "AzureCliCredential"])
def test_plain_words_under_a_secret_s_name_are_only_a_warning(value, project):
    findings = project.check(claude(command="x", env={"API_KEY": value}), "literal-secret")

    assert severities(findings) == ["warning"]


def test_a_launcher_run_as_a_python_module_is_seen(project):
    assert len(project.check(running("python3 -m pipx run docs-mcp"), "unpinned-server")) == 1


@pytest.mark.parametrize(
    "files",
    [
        {".claude/commands/fix.md": "---\nargument-hint: [number] [priority]\n---\nFix it.\n"},
        {".claude/skills/a/SKILL.md": "---\ndescription: `a` or @b\n---\nHelp.\n"},
        {"docs/mcp.json": [{"title": "Not a configuration"}]},
    ],
)
def test_what_no_host_would_fail_on_is_not_unreadable(files, project):
    assert project.check(files, "unreadable-file") == []


def test_banksman_s_own_file_is_checked_without_its_variables(project):
    text = """\
credentials:
  cisco: {username: banksman, password: "${UNSET_IN_CI}"}
devices:
  - {id: huddle-2, driver: roomos, url: "http://huddle-2.example.com", credentials: cisco}
servers:
  slack:
    command: npx
    args: [slack-server]
    rules:
      - {tool: "get_*", access: allow}
      - {tool: "*", access: allow}
"""
    findings = project.check({"banksman.yaml": text, "CODEOWNERS": "* @example/av"})

    assert [(each["rule"], each["line"]) for each in findings] == [
        ("broad-access", 4),
        ("unpinned-server", 8),
        ("broad-access", 11),
    ]


@pytest.mark.parametrize(
    ("files", "approved"),
    [
        (running("npx @example/docs@1.2.3"), True),
        (running("/usr/local/bin/banksman serve"), True),
        (claude(url="https://docs.example.com/mcp/?team=av"), True),
        (running("npx mcp-remote@1.2.3 https://docs.example.com/mcp"), True),
        (running("npx mcp-remote@1.2.3 https://docs.example.net/mcp"), False),
        (running("npx docs-lookalike@1.2.3"), False),
        (claude(url="https://example.net/a.example.com/mcp"), False),
        (claude(url="https://docs.example.com@example.net/mcp"), False),
    ],
)
def test_approval_goes_by_what_runs_and_not_by_its_name(files, approved, project):
    names = '[docs, "@example/*", banksman, mcp-remote, "https://*.example.com/mcp"]'
    assert project.check(files, "unapproved-server") == []

    findings = project.check(
        {".banksman-check.yaml": f"approved_servers: {names}"}, "unapproved-server"
    )

    assert len(findings) == (0 if approved else 1)


@pytest.mark.parametrize(
    ("files", "count"),
    [
        (agent("mcp-servers:\n  a: {command: x, tools: ['*']}"), 1),
        (agent("tools: ['*']"), 1),
        (agent("tools: [read, 'docs/*']"), 0),
        ({".vscode/settings.json": {"chat.tools.global.autoApprove": True}}, 1),
        ({".vscode/settings.json": {"chat.tools.terminal.autoApprove": {"/.*/": True}}}, 1),
        ({".vscode/settings.json": {"chat.tools.terminal.autoApprove": {"/.*/": False}}}, 0),
        ({".vscode/settings.json": {"chat.tools.autoApprove": False}}, 0),
        ({".claude/settings.json": {"permissions": {"defaultMode": "bypassPermissions"}}}, 1),
        ({".claude/settings.json": {"permissions": {"allow": ["Bash(*)", "Bash(ls:*)"]}}}, 1),
        ({".codex/config.toml": 'approval_policy = "never"'}, 1),
        ({".codex/config.toml": '[profiles.bold]\napproval_policy = "never"'}, 0),
        (claude(url="http://docs.example.com/mcp"), 1),
        (claude(url="http://localhost.example.com/mcp"), 1),
        (claude(url="http://localhost:8080/mcp"), 0),
        (claude(url="http://[::1]:8080/mcp"), 0),
        (claude(url="http://${HOST}/mcp"), 0),
    ],
)
def test_broad_access_is_an_error(files, count, project):
    assert severities(project.check(files, "broad-access")) == ["error"] * count


def desktop(**entry):
    return {"claude_desktop_config.json": {"mcpServers": {"docs": entry}}}


def vscode(**entry):
    return {".vscode/mcp.json": {"servers": {"docs": entry}, "inputs": [{"id": "token"}]}}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".mcp.json": {"servers": {"docs": DOCS}}}, ["error"]),
        ({".cursor/mcp.json": {"docs": DOCS}}, ["error"]),
        ({".codex/config.toml": '[mcpServers.docs]\ncommand = "x"'}, ["error"]),
        ({".mcp.json": {"docs": DOCS}}, []),
        (claude(command="x", env={"A": "${input:token}"}), ["error"]),
        (claude(command="x", env={"A": "$TOKEN"}), ["error"]),
        (claude(command="bash", args=["-c", "x $TOKEN"], env={"A": "${A:-b}"}), []),
        (claude(url=DOCS["url"]), ["warning"]),
        (claude(comand="x"), ["warning"]),
        (vscode(command="x", env={"A": "${TOKEN}"}), ["error"]),
        (vscode(command="x", env={"A": "${input:other}"}), ["warning"]),
        (vscode(command="x", args=["${workspaceFolder}", "${env:A}", "${input:token}"]), []),
        (desktop(command="./server"), ["error"]),
        (desktop(command="node", args=["build/index.js"]), ["warning", "warning"]),
        (desktop(command="C:\\Program Files\\x.exe", args=["/srv/a.js", "@scope/pkg"]), []),
        (agent("mcp-servers:\n  a: {command: x}"), ["error"]),
        (agent("mcp-servers:\n  a: {url: u, tools: [t], oauth: {clientId: c}}"), ["error"]),
        (agent("mcp-servers:\n  a: {command: x, tools: [t], env: {A: $DOCS_TOKEN}}"), ["error"]),
        (agent("mcp-servers:\n  a: {command: x, tools: [t], env: {A: $COPILOT_MCP_TOKEN}}"), []),
    ],
)
def test_an_entry_is_held_to_its_own_host(files, expected, project):
    assert severities(project.check(files, "host-config")) == expected


def test_servers_under_the_wrong_key_are_still_checked(project):
    files = {".vscode/mcp.json": running("npx pkg")[".mcp.json"], "CODEOWNERS": "* @example/av"}

    assert verdicts(project.check(files)) == [
        ("host-config", "error"),
        ("unpinned-server", "error"),
    ]


JSON = (
    '{\n// a comment, "quoted"\n"servers": {"é": {\n'
    + '"command": "npx", /* why */\n"args": ["pkg",],\n}}}\n'
)
TOML = '# é\n[mcp_servers."é"]\n\ncommand = "npx"\nargs = ["pkg"]\n'
MARKDOWN = "---\nmcp-servers:\n  é:\n    command: npx\n    args: [pkg]\n---\n\n---\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [(".vscode/mcp.json", JSON), (".codex/config.toml", TOML), ("a.agent.md", MARKDOWN)],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(name, text, encoding, ending, project):
    [finding] = project.check(
        {name: text.replace("\n", ending).encode(encoding)}, "unpinned-server"
    )

    assert (finding["subject"], finding["line"]) == ("é", 5)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        (".cursor/mcp.json", '{\n"mcpServers": {\n"a": {"command": "C:\\x"}}}', 3),
        (".cursor/mcp.json", "[" * 100_000, 1),
        (".cursor/mcp.json", b"\x89PNG\0\0\0", 1),
        (".cursor/mcp.json", "[]", 1),
        (".codex/config.toml", "a = 1\nb = \n", 2),
        ("a.agent.md", "---\nname: a\ntools: [read\n---\n", 4),
        ("banksman.yaml", "a: 1\na: 2\n", 2),
        ("banksman.yaml", ALIASES, 1),
        ("banksman.yaml", "a: &a [*a]", 1),
    ],
    ids=range(9),
)
def test_an_unreadable_file_is_named_and_the_others_are_checked(name, text, line, project):
    findings = project.check({name: text, "CODEOWNERS": "* @example/av"} | running("npx pkg"))

    assert {each["rule"] for each in findings} == {"unreadable-file", "unpinned-server"}
    assert [(f["file"], f["line"]) for f in findings if f["rule"] == "unreadable-file"] == [
        (name, line)
    ]


def test_a_link_is_followed_only_within_the_repository(project, tmp_path):
    (tmp_path / "outside.md").write_text("Private \u202e words")
    project.write({"shared.json": running("npx pkg")[".mcp.json"], "CODEOWNERS": "* @example/av"})
    (project.root / ".mcp.json").symlink_to("shared.json")
    (project.root / "AGENTS.md").symlink_to(tmp_path / "outside.md")

    assert [each["rule"] for each in project.check({})] == ["unpinned-server", "unreadable-file"]
    assert "Private" not in project.run("check").output


def test_installed_packages_and_what_git_ignores_are_not_the_team_s(project):
    unpinned = running("npx pkg")[".mcp.json"]
    files = {"node_modules/a/.mcp.json": unpinned, "own/.mcp.json": unpinned, ".gitignore": "own/"}

    assert project.commit(files).check({}) == []


def test_real_configurations_agree_with_their_labels(tmp_path):
    folder = shared_data("configs")
    expected = json.loads((folder / "expected.json").read_bytes())["files"]
    for source in folder.glob("*/**/*"):
        if source.is_file():
            target = tmp_path / source.relative_to(folder).as_posix().replace("dot-", ".")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)

    findings = [
        {**each, "file": f"{root.name}/{each['file']}"}
        for root in tmp_path.iterdir()
        for each in Project(root).findings("check")
    ]

    assert [
        each for each in findings if each["rule"] in ("literal-secret", "unreadable-file")
    ] == []
    for name, labels in expected.items():
        path = name.replace("dot-", ".")
        found = [
            f["subject"] for f in findings if (f["rule"], f["file"]) == ("unpinned-server", path)
        ]
        assert found == labels["unpinned"], name
        assert [each.name for each in read_host_config(tmp_path / path).servers] == labels[
            "servers"
        ]


def test_banksman_s_key_is_an_error_once_git_tracks_it(project):
    key = "5f" * 32
    project.commit({})
    assert project.check({"ops/banksman.key": key}) == []

    project.git("add", "--all")

    [finding] = project.check({}, rule="literal-secret")
    assert (finding["file"], finding["severity"]) == ("ops/banksman.key", "error")
    assert key not in project.run("check").output
