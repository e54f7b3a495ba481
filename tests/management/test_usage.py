import pytest
from django.core.management import execute_from_command_line


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run any --study s --model m --mode x", "unrecognized arguments: --mode x"),
        ("model add m --base http://127.0.0.1/v1", "unrecognized arguments: --base"),
        ("model add m --concurrency 0", "--concurrency: must be a whole number of 1 or more"),
        ("model", "required: action"),
        ("run any --model m", "required: --study"),
    ],
)
def test_a_usage_mistake_gets_one_line_and_flags_are_never_abbreviated(line, cause, capsys):
    with pytest.raises(SystemExit) as stop:
        execute_from_command_line(["socialeval", *line.split()])
    [said] = capsys.readouterr().err.splitlines()
    assert stop.value.code == 2
    assert cause in said


def test_an_unknown_command_gets_one_line_that_names_the_real_ones(command):
    done = command("runn", check=False)
    [said] = done.stderr.splitlines()
    assert done.returncode and "'runn'" in said and "restore, run, serve" in said


def test_changing_a_password_in_an_empty_installation_gets_one_line(command, tmp_path):
    empty = {"SOCIALEVAL_HOME": str(tmp_path), "DATABASE_URL": f"sqlite:///{tmp_path}/empty.sqlite3"}
    done = command("changepassword", "ada", check=False, **empty)
    assert (done.returncode, done.stderr) == (1, "CommandError: user 'ada' does not exist\n")
