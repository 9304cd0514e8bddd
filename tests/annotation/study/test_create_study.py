import pytest
from django.core.management import CommandError

from annotation.models import Study
from tests.factories import command


def test_flags_override_the_config_and_the_last_line_is_the_link(db, write):
    config = write('title = "A pilot"\nties = false\nscale = "1-4"\ncriteria = ["helpfulness"]', "plan.toml")
    output = command("create_study", "pilot", "--config", config, "--scale", "0-10", "--tasks", "rating")
    study = Study.objects.get()
    assert output.splitlines()[-1].endswith(f"/join/{study.invitations.get().code}")
    assert (study.title, study.plan.ties, study.plan.scale, study.plan.tasks) == (
        "A pilot",
        False,
        (0, 10),
        ("rating",),
    )
    with pytest.raises(CommandError, match="exists already"):
        command("create_study", "pilot")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("tie = true", "no setting called 'tie'"),
        ('tasks = ["ranking"]', "'ranking' is not a task"),
        ('scale = "5-1"', "low end first"),
        ("audit_share = 2", "audit_share"),
        ('scale_labels = ["a", "b", "c"]', "needs 5 labels"),
        ("ties = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(db, write, config, message):
    with pytest.raises(CommandError, match=message):
        command("create_study", "pilot", "--config", write(config, "plan.toml"))
    assert not Study.objects.exists()
