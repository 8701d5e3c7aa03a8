"""Reach the user's Docker engine, and get an image from it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import docker
from docker.errors import APIError, DockerException, ImageNotFound
from docker.models.containers import Container
from docker.types import LogConfig

from midharness.core.errors import SandboxError
from midharness.core.events import Preparing
from midharness.core.settings import DEFAULT_IMAGE
from midharness.sandbox import leftovers

DEFAULT_IMAGE_SOURCE = "python:3.12"
NO_LIMITS = (
    "This engine cannot limit a container's memory or processes. "
    "Rootless Docker needs cgroup v2 and systemd for that."
)


def connect() -> docker.DockerClient:
    try:
        return docker.from_env()
    except (DockerException, OSError) as error:
        where = os.environ.get("DOCKER_HOST") or "the current Docker context"
        if "Permission denied" in str(error):
            fix = "You may not use its socket: join the `docker` group, or use rootless Docker."
        else:
            fix = "Start Docker, or point DOCKER_HOST at a running engine."
        raise SandboxError(f"No Docker engine answers at {where}. {fix}") from None


@contextmanager
def explained(doing: str, fix: str = "Try `midharness doctor`.") -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        cause = error.explanation if isinstance(error, APIError) else error
        raise SandboxError(f"Docker could not {doing}: {cause}. {fix}") from None


def create(client: docker.DockerClient, image: str, **options: Any) -> Container:
    """A container with no rights but those in `options`, which is removed when it ends."""
    return client.containers.create(
        image,
        # No init process: the supervisor does its job, and only process 1 is safe from `kill`.
        init=False,
        stdin_open=True,
        auto_remove=True,
        labels=leftovers.labels(),
        use_config_proxy=False,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        healthcheck={"test": ["NONE"]},
        log_config=LogConfig(type="none"),
        **options,
    )


def has_image(client: docker.DockerClient, image: str) -> bool:
    with explained(f"look for the image {image}", "Check --image."):
        try:
            client.images.get(image)
        except ImageNotFound:
            return False
    return True


def enforces_limits(client: docker.DockerClient) -> bool:
    info = client.info()
    return info.get("CgroupDriver") != "none" and bool(info.get("MemoryLimit"))


def ensure_image(
    client: docker.DockerClient, image: str, on_progress: Callable[[Preparing], None]
) -> None:
    if has_image(client, image):
        return
    source = DEFAULT_IMAGE_SOURCE if image == DEFAULT_IMAGE else image
    text, layers = f"Pulling {source}", {}
    on_progress(Preparing(text=text))
    try:
        for line in client.api.pull(source, stream=True, decode=True):
            if "error" in line:
                raise DockerException(line["error"])
            if line.get("status") == "Downloading" and line["progressDetail"].get("total"):
                layers[line["id"]] = line["progressDetail"]
                done, total = (sum(v[k] for v in layers.values()) for k in ("current", "total"))
                on_progress(Preparing(text=text, share_done=done / total))
        if source != image:
            client.api.tag(source, image)
    except (DockerException, OSError) as error:
        cause = error.explanation if isinstance(error, APIError) else error
        raise SandboxError(
            f"The image {source} is not on this machine and could not be pulled ({cause}). "
            "Give --image a name that `docker images` lists, or check your network and login."
        ) from None
