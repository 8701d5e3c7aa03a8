"""Containers of ours that outlived their run.

A container removes itself when its run dies, so these are rare: the run was killed before the
container started, or the container was paused, or the engine crashed.
"""

import contextlib
import os
import socket

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.models.containers import Container

OWNER_LABEL = "midharness.owner"


def labels() -> dict[str, str]:
    return {OWNER_LABEL: f"{socket.gethostname()}:{os.getpid()}"}


def find(client: docker.DockerClient) -> list[Container]:
    ours = client.containers.list(all=True, filters={"label": OWNER_LABEL}, ignore_removed=True)
    # The label is empty on a container that the user started from a set-up image.
    return [c for c in ours if c.labels[OWNER_LABEL] and _is_orphan(c)]


def remove(container: Container) -> None:
    with contextlib.suppress(NotFound):
        try:
            container.remove(force=True, v=True)
        except APIError as error:
            if error.status_code != 409:  # The engine is removing it already.
                raise
            container.wait(condition="removed")


def discard(container: Container) -> None:
    # If this fails the container is gone already, or goes when its input closes.
    with contextlib.suppress(DockerException, OSError):
        remove(container)


def _is_orphan(container: Container) -> bool:
    host, _, pid = container.labels[OWNER_LABEL].rpartition(":")
    if host != socket.gethostname() or not pid.isdigit():
        return container.status in ("exited", "dead")
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return False
