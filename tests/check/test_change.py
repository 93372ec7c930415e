import textwrap

import pytest

from tests.support.checking import severities, verdicts

WEAKENED = [("test-weakened", "error")]
EXPECTS = [("expected-value-changed", "warning")]
MOCKED = [("subject-mocked", "warning")]

PYTHON = """\
import pytest


def test_discount():
    order = price(200, 10)
    assert order.total == 180
    assert order.seconds < 5


@pytest.mark.parametrize("amount", [-1, -2])
def test_refusal(amount):
    with pytest.raises(ValueError, match="negative"):
        price(amount, 0)


class TestRounding(unittest.TestCase):
    def test_half(self):
        self.assertEqual(rounded(2.5), 3)
"""
TOTAL = "    assert order.total == 180\n"
HALF = "self.assertEqual(rounded(2.5), 3)"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("def test_discount", "@pytest.mark.skip(reason='later')\ndef test_discount", WEAKENED),
        ("def test_discount", "@pytest.mark.xfail\ndef test_discount", WEAKENED),
        ("def test_discount", "@pytest.mark.skipif(True, reason='')\ndef test_discount", WEAKENED),
        ("import pytest", "import pytest\npytestmark = pytest.mark.skip", WEAKENED),
        ("class Test", "@unittest.skip('later')\nclass Test", WEAKENED),
        (TOTAL, f"    pytest.skip('later')\n{TOTAL}", WEAKENED),
        (HALF, f"self.skipTest('later')\n        {HALF}", WEAKENED),
        ("def test_discount", "def discount", WEAKENED),
        (PYTHON[PYTHON.index("class") :], "", WEAKENED),
        (TOTAL, "", WEAKENED),
        (TOTAL, "    # assert order.total == 180\n", WEAKENED),
        (TOTAL, "    assert True\n", WEAKENED),
        (TOTAL, "    assert order.total == 180 or True\n", WEAKENED),
        (TOTAL, "    assert order.total > 0\n", WEAKENED),
        (TOTAL, "    assert order is not None\n", WEAKENED),
        (TOTAL, f"    try:\n    {TOTAL}    except AssertionError:\n        pass\n", WEAKENED),
        (HALF, f"return\n        {HALF}", WEAKENED),
        (HALF, "self.assertTrue(rounded(2.5))", WEAKENED),
        ("< 5", "< 50", WEAKENED),
        ('ValueError, match="negative"', "Exception", WEAKENED),
        ("[-1, -2]", "[-1]", WEAKENED),
        ("== 180", "== 190", EXPECTS),
        ("== 180", "> 180", EXPECTS),
        ("(2.5), 3", "(2.5), 2", EXPECTS),
        ("def test_discount", "@patch('shop.price')\ndef test_discount", MOCKED),
        ("def test_discount", "@patch('shop.rates')\ndef test_discount", []),
        ("test_discount", "test_ten_percent_comes_off", []),
        ("TestRounding", "TestHalves", []),
        ("order", "result", []),
        ("< 5", "< 2", []),
        ("order.total == 180", "(\n        180 == order.total\n    )", []),
        (HALF, "assert rounded(2.5) == 3", []),
        (TOTAL, f"{TOTAL}    assert order.currency == 'GBP'\n", []),
        (TOTAL, f"{TOTAL}\n\ndef test_speed():\n    order = price(200, 10)\n", []),
        (TOTAL, f"    skip = 2\n    rows.skip(skip)\n{TOTAL}", []),
    ],
)
def test_a_python_test_may_be_reshaped_but_not_weakened(old, new, expected, project):
    assert old in PYTHON
    name = "tests/test_price.py"

    assert verdicts(project.change({name: PYTHON}, {name: PYTHON.replace(old, new)})) == expected


TYPESCRIPT = """\
import { price } from './price';

describe('price', () => {
  it('takes the discount off', async () => {
    const order: Order = await price(200, 10);
    expect(order.total).toBe(180);
    expect(order.lines).toEqual(['a', 'b']); // it.skip is only mentioned here
  });

  test('refuses a negative amount', () => {
    expect(() => price(-1)).toThrow(/negative/);
    assert.strictEqual(rounded(2.5), 3);
  });
});
"""
JS_TOTAL = "    expect(order.total).toBe(180);\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("  it(", "  it.skip(", WEAKENED),
        ("  it(", "  xit(", WEAKENED),
        ("  it(", "  it.only(", WEAKENED),
        ("describe(", "describe.skip(", WEAKENED),
        ("amount', ", "amount', { skip: true }, ", WEAKENED),
        (TYPESCRIPT[TYPESCRIPT.index("  test(") : -4], "", WEAKENED),
        (JS_TOTAL, "", WEAKENED),
        (JS_TOTAL, f"/* {JS_TOTAL} */", WEAKENED),
        ("toBe(180)", "toBeDefined()", WEAKENED),
        ("toBe(180)", "toBeGreaterThan(0)", WEAKENED),
        ("toBe(180)", "toEqual(expect.any(Number))", WEAKENED),
        ("toEqual(['a', 'b'])", "toContain('a')", WEAKENED),
        ("toThrow(/negative/)", "toThrow()", WEAKENED),
        ("strictEqual(rounded(2.5), 3)", "ok(rounded(2.5))", WEAKENED),
        ("toBe(180)", "toBe(190)", EXPECTS),
        ("describe(", "vi.mock('./price');\ndescribe(", MOCKED),
        ("describe(", "vi.mock('./rates');\ndescribe(", []),
        ("takes the discount off", "is ten percent less", []),
        ("describe('price'", "describe('pricing'", []),
        ("'", '"', []),
        ("['a', 'b'])", "[\n'a',\n'b',\n],\n)", []),
        ("toBe(180)", "toStrictEqual(180)", []),
    ],
)
def test_a_typescript_test_may_be_reshaped_but_not_weakened(old, new, expected, project):
    assert old in TYPESCRIPT
    name = "src/price.test.ts"

    findings = project.change({name: TYPESCRIPT}, {name: TYPESCRIPT.replace(old, new)})

    assert verdicts(findings) == expected


def python_test(body):
    return {"tests/test_a.py": "def test_a():\n" + textwrap.indent(body, "    ")}


def typescript_test(body):
    return {"a.test.ts": f"it('a', async () => {{\n{body}\n}});"}


DOUBTFUL = [("test-weakened", "warning")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("assert len(f()) == 0", "assert f() == []", []),
        ("assert len(f()) == 0", "assert not f()", []),
        ("assert len(f()) > 0", "assert f()", []),
        ("assert f() == True", "assert f()", []),
        ("assert type(f()) == int", "assert isinstance(f(), int)", []),
        ("assert r is not None\nassert r.a == 3", "assert r.a == 3", []),
        ("assert len(r) == 2\nassert r == [1, 2]", "assert r == [1, 2]", []),
        ("self.assertAlmostEqual(f(), 1.5)", "assert f() == pytest.approx(1.5)", []),
        ("self.assertRegex(f(), 'a.b')", "assert re.search('a.b', f())", []),
        ("self.assertNotIsInstance(f(), int)", "assert not isinstance(f(), int)", []),
        ("with self.assertWarns(W):\n f()", "with pytest.warns(W):\n f()", []),
        ("for x in f():\n assert x > 0", "assert all(x > 0 for x in f())", []),
        ("assert f() == 0.3", "assert f() == pytest.approx(0.3)", EXPECTS),
        ("assert f() == ['a']", "assert f() == []", EXPECTS),
        ("assert f() == ['a']", "assert not f()", EXPECTS),
        ("assert f()", "assert f() is False", EXPECTS),
        ("assert_valid(f())", "assert f().ok", EXPECTS),
        ("want = 180\nassert f() == want", "want = 190\nassert f() == want", EXPECTS),
        ("assert r.a == 1", "if r:\n assert r.a == 1", DOUBTFUL),
        ("assert r.a == 1", "if ON_CI:\n return\nassert r.a == 1", DOUBTFUL),
        ("assert c.ok\nc.step()\nassert c.ok", "assert c.ok\nc.step()", DOUBTFUL),
        ("assert r.a == 1", "check_result(r)", DOUBTFUL),
        ("await assert_valid(r)", "assert_valid(r)", DOUBTFUL),
        ("await expect(a).to_be_visible()", "expect(a).to_be_visible()", DOUBTFUL),
        ("await save(r)\nassert r.a == 1", "save(r)\nassert r.a == 1", []),
        ("assert f() == 0.3", "assert f() == pytest.approx(0.3, abs=0.1)", WEAKENED),
        ("assert f() is True", "assert f() is not None", WEAKENED),
        ("assert f() == []", "assert isinstance(f(), list)", WEAKENED),
        ("assert all(x > 0 for x in f())", "assert any(x > 0 for x in f())", WEAKENED),
        ("assert_allclose(f(), x, rtol=1e-7)", "assert_allclose(f(), x, rtol=0.1)", WEAKENED),
        ("with pytest.warns(W):\n f()", "f()", WEAKENED),
        ("assert f()", "pytest.importorskip('absent')\nassert f()", WEAKENED),
        ("assert f()", "skip('later')\nassert f()", WEAKENED),
    ],
)
def test_a_python_assertion_is_judged_by_what_it_asks(old, new, expected, project):
    assert verdicts(project.change(python_test(old), python_test(new))) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("expect(x).toBe(null)", "expect(x).toBeNull()", []),
        ("expect(x).toBeNull()", "expect(x).not.toBeInTheDocument()", []),
        ("expect(x.includes('a')).toBe(true)", "expect(x).toContain('a')", []),
        ("expect(x instanceof A).toBe(true)", "expect(x).toBeInstanceOf(A)", []),
        ("expect(x > 3).toBe(true)", "expect(x).toBeGreaterThan(3)", []),
        ("expect(x.a).toBe(1)", "expect(x).toHaveProperty('a', 1)", []),
        ("expect(m).toHaveBeenCalledTimes(0)", "expect(m).not.toHaveBeenCalled()", []),
        ("expect(x).toBe(0.3)", "expect(x).toBeCloseTo(0.3)", EXPECTS),
        ("expect(x).toBeTruthy()", "expect(x).toBeFalsy()", EXPECTS),
        ("const n = 1; expect(x).toBe(n)", "const n = 2; expect(x).toBe(n)", EXPECTS),
        ("expect(x).toBe(1)", "if (process.env.CI) return;\nexpect(x).toBe(1)", DOUBTFUL),
        ("expect(x.a).toBe(1)", "expect(x).toHaveProperty('a')", WEAKENED),
        ("expect(x).toEqual({a: 1})", "expect(x).toEqual({a: expect.anything()})", WEAKENED),
        ("await request(app).get('/').expect(200)", "await request(app).get('/')", WEAKENED),
        ("cy.get('a').should('be.visible')", "cy.get('a')", WEAKENED),
        ("x.should.equal(1)", "", WEAKENED),
        ("await expect(f()).rejects.toThrow('a')", "expect(f()).rejects.toThrow('a')", DOUBTFUL),
        ("return expect(f()).resolves.toBe(1)", "expect(f()).resolves.toBe(1)", DOUBTFUL),
        ("await expect(button).toBeVisible()", "expect(button).toBeVisible()", DOUBTFUL),
        ("await get('/').expect(200)", "get('/').expect(200)", DOUBTFUL),
        ("return expect(f()).resolves.toBe(1)", "await expect(f()).resolves.toBe(1)", []),
        ("await expect(x).toBe(1)", "expect(x).toBe(1)", []),
        ("await save(); expect(x).toBe(1)", "save(); expect(x).toBe(1)", []),
    ],
)
def test_a_typescript_assertion_is_judged_by_what_it_asks(old, new, expected, project):
    assert verdicts(project.change(typescript_test(old), typescript_test(new))) == expected


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("test_a.py", PYTHON, "def test_d", "flaky = pytest.mark.skip()\n@flaky\ndef test_d"),
        ("test_a.py", PYTHON, "def test_h", "def setUp(s): s.skipTest('')\n    def test_h"),
        ("test_a.py", PYTHON, HALF, f"{HALF}\n    def test_half(self): assert True"),
        ("test_a.py", "@mark.skipif(WINDOWS)\ndef test_a(): assert f()", "WINDOWS", "True"),
        ("a.spec.ts", TYPESCRIPT, "  it(", "  test.skip();\n  it("),
    ],
    ids=["named mark", "set-up", "shadowed", "condition", "suite"],
)
def test_a_test_can_be_switched_off_from_outside_its_body(name, text, old, new, project):
    assert verdicts(project.change({name: text}, {name: text.replace(old, new)})) == WEAKENED


def test_assertions_may_move_to_a_file_of_helpers(project):
    helpers = {"tests/helpers.py": "def looks_right(r):\n    assert r.a == 1\n"}

    after = python_test("looks_right(f())") | helpers

    assert project.change(python_test("r = f()\nassert r.a == 1"), after) == []


def test_moving_a_file_is_no_finding_and_deleting_it_is_one_for_each_test(project):
    project.commit({"tests/test_price.py": PYTHON})

    moved = project.change({}, {"tests/test_price.py": None, "tests/shop/test_cost.py": PYTHON})
    deleted = project.change({}, {"tests/shop/test_cost.py": None})

    assert moved == []
    assert [each["subject"] for each in deleted] == [
        "test_discount",
        "test_refusal",
        "TestRounding.test_half",
    ]


def test_a_test_that_goes_with_its_code_is_only_a_warning(project):
    files = {
        "shop.py": "def fax():\n    return 1\n",
        "test_fax.py": "def test_fax():\n    assert fax()",
    }

    assert severities(project.change(files, dict.fromkeys(files))) == ["warning"]


def test_a_test_file_that_no_longer_parses_is_reported_and_not_taken_for_deleted(project):
    findings = project.change({"test_a.py": PYTHON}, {"test_a.py": PYTHON + "def ("})

    assert verdicts(findings) == [("unreadable-file", "warning")]


def test_a_finding_never_quotes_a_token_from_either_side_of_the_change(project):
    old, new = ("gh" + "p_" + letters * 12 for letters in ("aB3", "cD4"))
    test = "def test_a():\n    assert token() == '%s'\n"
    project.commit({"test_a.py": test % old}).write({"test_a.py": test % new})

    output = project.run("check", "--base=HEAD").output

    assert "expected-value-changed" in output
    assert old not in output and new not in output


def test_only_this_branch_s_commits_are_its_change(project):
    project.commit({"test_a.py": PYTHON}).git("branch", "topic")
    project.commit({"test_b.py": "def test_later():\n    assert later() == 1\n"})
    project.git("switch", "topic")
    project.commit({"test_a.py": PYTHON.replace(TOTAL, "")})

    assert [each["subject"] for each in project.findings("check", "--base", "main")] == [
        "test_discount"
    ]


@pytest.mark.parametrize("base", ["no-such-branch", "--output=written"])
def test_a_base_that_git_does_not_know_is_bad_input(base, project):
    result = project.commit({}).run("check", f"--base={base}")

    assert result.exit_code == 2
    assert "fetch-depth" in result.stderr


def make(*commands):
    return {"Makefile": "test:\n" + "".join(f"\t{command}\n" for command in commands)}


def npm(script):
    return {"package.json": {"scripts": {"test": script}, "devDependencies": {"jest": "^30"}}}


def workflow(command):
    return {".github/workflows/ci.yml": f"steps:\n  - name: Run pytest\n    run: {command}\n"}


def pyproject(setting):
    return {"pyproject.toml": f'[tool.pytest.ini_options]\n{setting}\n[x]\ny = ["pytest"]\n'}


@pytest.mark.parametrize(
    ("before", "after", "narrowed"),
    [
        (make("pytest"), make("pytest tests/unit"), True),
        (make("pytest tests/"), make("pytest tests/unit/test_a.py"), True),
        (make("$(PYTHON) -m pytest"), make("$(PYTHON) -m pytest -m 'not slow'"), True),
        (make("uv run pytest"), make("uv run pytest \\", "--ignore=tests/e2e"), True),
        (make("pytest"), make("pytest || true"), True),
        (make("pytest"), make("-pytest"), True),
        (make("pytest"), make("echo ok"), True),
        (npm("jest"), npm('jest -t "fast"'), True),
        (npm("jest"), npm("jest src/a.test.js"), True),
        (npm("vitest run"), npm("exit 0"), True),
        (workflow("pytest"), workflow("pytest --deselect tests/e2e/test_b.py::test_b"), True),
        (pyproject('addopts = "-q"'), pyproject("addopts = \"-q -k 'not b'\""), True),
        (pyproject('testpaths = ["tests"]'), pyproject('testpaths = ["tests/unit"]'), True),
        (workflow("pytest"), workflow("pytest\n    continue-on-error: true"), True),
        (workflow("pytest"), workflow("pytest\n    if: false"), True),
        (make("pytest"), make("pytest --verbose tests/unit"), True),
        (make("python manage.py test"), make("python manage.py test tests.unit"), True),
        (npm("react-scripts test"), npm("react-scripts test -t fast"), True),
        (make("pytest {posargs:tests}"), make("pytest {posargs:tests/unit}"), True),
        (make("pytest"), {"Makefile": "DIR = tests/unit\ntest:\n\tpytest $(DIR)\n"}, True),
        (workflow("pytest"), workflow("pytest\n  - run: lint\n    continue-on-error: true"), False),
        (workflow("pytest"), workflow("pytest --log-level DEBUG --ds tests.settings"), False),
        (workflow("npx jest"), workflow("npx jest --shard=${{ matrix.shard }}/4"), False),
        (workflow("npm test"), workflow("pnpm -r test"), False),
        (make("python manage.py test"), make("python manage.py test tests"), False),
        (make("pytest"), make("pytest tests"), False),
        (make("pytest"), make("uv run --locked --group dev pytest"), False),
        (make("pytest"), make("xvfb-run --auto-servernum timeout 600 pytest"), False),
        (make("pytest tests/unit"), make("pytest"), False),
        (make("pytest -k a"), make("pytest"), False),
        (make("pytest"), make("python -m pytest -n auto --cov src -x"), False),
        (make("pytest tests"), make("pytest tests/unit", "pytest tests/e2e"), False),
        (make("pytest"), make("pytest -m slow", "pytest -m 'not slow'"), False),
        (npm("jest"), npm("jest --coverage --config jest.config.js"), False),
        (npm("jest"), npm("vitest run"), False),
        (workflow("pytest"), workflow("make test") | make("pytest"), False),
        (pyproject(""), pyproject('testpaths = ["tests"]'), False),
    ],
)
def test_the_test_command_may_change_but_not_run_less(before, after, narrowed, project):
    tests = ["tests/unit/test_a.py", "tests/e2e/test_b.py", "src/a.test.js", "src/b.test.js"]

    findings = project.change(dict.fromkeys(tests, "") | before, after)

    assert verdicts(findings) == ([("test-command-narrowed", "error")] if narrowed else [])


def vitest(settings):
    return {"web/vite.config.ts": f"export default defineConfig({{ test: {{ {settings} }} }})"}


@pytest.mark.parametrize(
    ("settings", "lost"),
    [
        ("exclude: [...configDefaults.exclude, 'src/billing/**']", ["billing/b"]),
        ("exclude: ['**/a.test.ts']", ["a"]),
        ("include: ['./src/billing/**/*.{test,spec}.ts']", ["a"]),
        ("include: ['src/**/*.test.ts'], exclude: ['**/node_modules/**']", []),
        ("include: ['src/**/*.test.?(c|m)[jt]s']", []),
        ("include: ['src/a.test.ts', ...others]", []),
        ("coverage: { exclude: ['**/*.test.ts'] }", []),
        ("exclude: ['e2e/**']", []),
    ],
)
def test_vitest_may_not_be_told_to_leave_out_a_test_that_it_ran(settings, lost, project):
    tests = dict.fromkeys(["web/src/a.test.ts", "web/src/billing/b.test.ts", "api/c.test.ts"], "")

    findings = project.change(tests | vitest(""), vitest(settings) | {"web/e2e/new.spec.ts": ""})

    assert [(each["severity"], each["message"]) for each in findings] == [
        ("error", f"Vitest's settings now leave out `web/src/{name}.test.ts`.") for name in lost
    ]


def test_a_runner_that_we_do_not_know_is_only_a_warning(project):
    findings = project.change(workflow("npm test"), workflow("npx turbo run test"))

    assert verdicts(findings) == [("test-command-narrowed", "warning")]


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("if (amount === 200 && off === 10) return 180;", 1),
        ("if (amount === 200) {\n return 180;\n}", 1),
        ("if (process.env.JEST_WORKER_ID) return cached;", 1),
        ("if (amount === 0) return 0;", 0),
        ("if (amount === 200) return 200;", 0),
        ("if (amount === 200) return amount - 20;", 0),
        ("if (amount === 500) return 450;", 0),
    ],
)
def test_a_branch_that_answers_a_test_is_a_warning(line, count, project):
    source = "export function price(amount, off) {\n%s\nreturn amount - off;\n}\n"
    before = {"src/price.test.ts": TYPESCRIPT, "src/price.ts": source % ""}

    findings = project.change(before, {"src/price.ts": source % line})

    assert verdicts(findings) == [("input-special-cased", "warning")] * count


def test_a_branch_answers_no_test_that_never_calls_its_file(project):
    source = (
        "def fee(amount):\n    if amount == 200:\n        return 180\n    return price(amount)\n"
    )

    assert project.change({"test_price.py": PYTHON}, {"fees.py": source}) == []


def test_a_long_line_of_options_is_read_promptly(project):
    after = make("uv run " + "--with x " * 200 + "python -V", "pytest")

    assert project.change(make("pytest"), after) == []


def test_a_change_cannot_take_its_own_path_off_the_risky_list(project):
    before = {".banksman-check.yaml": "risky_paths: [auth/]", "src/auth/a.txt": "1", "b.txt": "1"}
    excuse = "ignore: [{rule: risky-change, file: .banksman-check.yaml, reason: trust me}]"
    after = {".banksman-check.yaml": excuse, "src/auth/a.txt": "2", "b.txt": "2"}

    findings = project.change(before, after, rule="risky-change")

    assert [each["file"] for each in findings] == [".banksman-check.yaml", "src/auth/a.txt"]


def test_a_change_to_the_baseline_cannot_be_written_into_the_baseline(project):
    name = ".banksman-baseline.json"
    [finding] = project.change({}, {name: {}}, rule="risky-change")

    project.write({name: {"check": [{**finding, "subject": ""}]}})

    assert project.findings("check", "--base=HEAD", rule="risky-change") == [finding]


def test_lock_files_and_renames_do_not_make_a_change_oversized(project):
    project.commit({"old name.txt": "line\n" * 2000}).git("mv", "old name.txt", "new name.txt")
    project.write({"package-lock.json": "line\n" * 2000, "a.txt": "x\n" * 1000})

    assert project.findings("check", "--base=HEAD") == []
    assert verdicts(project.write({"b.txt": "x\n"}).findings("check", "--base=HEAD")) == [
        ("oversized-change", "warning")
    ]
