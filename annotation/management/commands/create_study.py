from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.plan.platforms import platform_link, reach_warning
from annotation.plan.presets import PRESETS
from annotation.plan.settings import read_config
from annotation.study.creating import create_study
from jobs import commands


class Command(commands.Command):
    help = "Create a study. The last line printed is its invitation link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--preset", choices=PRESETS, help="a ready-made design")
        parser.add_argument("--tasks", help="any of rating,cross_pair,same_image (default: all)")
        parser.add_argument("--selection", choices=["active", "random", "fixed"], help="default: active")
        parser.add_argument("--scale", help="default: 1-5")
        parser.add_argument(
            "--encoder",
            help="a model's name or folder, a pair IMAGE+TEXT, or none (default: CAPTIONJURY_ENCODER)",
        )
        parser.add_argument("--config", type=Path, help="a TOML file of settings; flags override it")

    def handle(self, *args: Any, slug: str, config: Path | None, **options: Any) -> None:
        keys = ("preset", "tasks", "selection", "scale", "encoder")
        flags = {key: options[key] for key in keys if options[key] is not None}
        study = create_study(slug, (read_config(config) if config else {}) | flags)
        link = study.invitations.get().link
        if warning := reach_warning(link):
            self.tell(warning)
        self.tell(f"Created {slug}. Next: captionjury import_items {slug} FILE. Its invitation link:")
        self.stdout.write(platform_link(link, study.plan))
