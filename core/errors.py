"""Failures that a user can act on. Each message names the cause and the next step."""


class MidharnessError(Exception):
    exit_status = 1


class UsageError(MidharnessError):
    """The command line or a settings file is wrong."""

    exit_status = 2


class ModelError(MidharnessError):
    """One model call failed; others may still succeed."""


class ModelSetupError(MidharnessError):
    """No call to this model can succeed until a setting changes."""


class SandboxError(MidharnessError):
    pass


class ConflictError(MidharnessError):
    """Applying the changes would overwrite something of the user's."""


class StoreError(MidharnessError):
    pass
