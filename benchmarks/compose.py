"""Read docker-compose.yml, and run its nginx as a local process."""

import re
from typing import Any

import yaml

from benchmarks.processes import ROOT, Site, free_port


def read_compose(dotenv: dict[str, str]) -> dict[str, Any]:
    """The file, with its variables filled in as Compose would."""

    def fill(match: re.Match[str]) -> str:
        if match[0] == "$$":
            return "$"
        return dotenv[match[1]] if match[2] == "?" else dotenv.get(match[1]) or match[3]

    def filled(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: filled(value) for key, value in node.items()}
        if isinstance(node, list):
            return [*map(filled, node)]
        return re.sub(r"\$\$|\$\{(\w+):([-?])([^}]*)\}", fill, node) if isinstance(node, str) else node

    return filled(yaml.safe_load((ROOT / "docker-compose.yml").read_text()))


def swapped(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        if old not in text:
            raise LookupError(f"docker-compose.yml no longer has {old!r}.")
        text = text.replace(old, new)
    return text


def start_nginx(
    site: Site, compose: dict[str, Any], webs: list[int], plain_port: int, changes: dict[str, str]
) -> None:
    """Start the file's nginx before the web servers on these ports. `changes` must settle its port 443."""
    folder = site.folder / f"nginx-{plain_port}"
    folder.mkdir()
    buffers = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    local = {
        "server web:8000;": " ".join(f"server 127.0.0.1:{port};" for port in webs),
        "listen 80;": f"listen 127.0.0.1:{plain_port};",
        "/var/cache/nginx/images": f"{folder}/images",
        "http {": f"pid {folder}/nginx.pid; http {{"
        + "".join(f"{name}_temp_path {folder}/{name};" for name in buffers),
    }
    (folder / "nginx.conf").write_text(swapped(compose["configs"]["nginx"]["content"], local | changes))
    command = [*compose["services"]["proxy"]["command"], "-e", "stderr", "-c", folder / "nginx.conf"]
    site.start("nginx", command, plain_port)


def start_proxy(site: Site, web: int) -> int:
    """Start the file's nginx, without TLS, before one web server. Returns its port."""
    port = free_port()
    required = {"POSTGRES_PASSWORD": "unused"}
    without_tls = {"listen 443 ssl;": f"listen 127.0.0.1:{port};", "ssl_certificate": "# ssl_certificate"}
    start_nginx(site, read_compose(required), [web], free_port(), without_tls)
    return port
