from django.urls import reverse

from annotation.study.creating import current_invitation
from captionjury.accounts import reset_admin
from captionjury.demo.photographs import add_photograph_study
from captionjury.demo.published import add_published_study
from captionjury.management.commands import serve
from learning.scheduling import needs_encoding


class Command(serve.Command):
    help = "Add the sample studies, then run the web server and the workers."

    def prepare(self, address: str) -> list[str]:
        study = add_photograph_study()
        lines = [
            f"  Dashboard:   {address}{study.get_absolute_url()}",
            *self.login_lines(reset_admin("demo-admin")),
        ]
        if invitation := current_invitation(study):
            lines.append(f"  Invitation:  {invitation.link}")
        lines.append(f"  Report:      {address}{reverse('report', args=[add_published_study().slug])}")
        if needs_encoding(study):
            lines.append(f"You can answer at once. Meanwhile a worker fetches the encoder {study.encoder}.")
        return lines
