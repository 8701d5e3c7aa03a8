import pytest

from midharness.core.errors import UsageError
from midharness.core.settings_sources import load_settings, trust


def test_flags_beat_variables_beat_the_project_beat_the_user(home, tmp_path, monkeypatch):
    (home / "config.toml").write_text("n = 2\nseed = 2\nverifier = 'decision'\nmax_steps = 2")
    (tmp_path / "midharness.toml").write_text("seed = 3\nverifier = 'pairwise'")
    monkeypatch.setenv("MIDHARNESS_SEED", "4")
    monkeypatch.setenv("MIDHARNESS_N", "4")
    loaded = load_settings(tmp_path, {"n": 5, "seed": None})
    assert {key: (getattr(loaded.settings, key), at) for key, at in loaded.sources.items()} == {
        "n": (5, "-n"),
        "seed": (4, "MIDHARNESS_SEED"),
        "verifier": ("pairwise", str(tmp_path / "midharness.toml")),
        "max_steps": (2, str(home / "config.toml")),
    }


def test_a_project_file_needs_trust_in_its_exact_content(tmp_path):
    file, text = tmp_path / "midharness.toml", "approve = 'never'\nseed = 1\n"
    file.write_text(text)
    loaded = load_settings(tmp_path, {})
    assert (loaded.settings.approve, loaded.settings.seed) == ("risky", 1)
    assert "approve" in loaded.warning
    trust(tmp_path, text)
    assert load_settings(tmp_path, {}).settings.approve == "never"
    file.write_text(text + "image = 'other'")
    assert load_settings(tmp_path, {}).untrusted == ["approve", "image"]


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbfmax_steps = 5", b"\r\n\r\nmax_steps = 5\r\n", b"MAX_STEPS=5", b"max-steps='5'"],
)
def test_a_file_as_people_save_it(home, tmp_path, content):
    (home / "config.toml").write_bytes(content)
    assert load_settings(tmp_path, {}).settings.max_steps == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"n = ", "not valid TOML"),
        (b"n = " + b"[" * 100_000, "not valid TOML"),
        (b"#" * 1_000_001, "over the limit"),
        ("n = 1".encode("utf-16"), "UTF-8"),
        (b"modle = 'x'", "Did you mean `model`"),
        (b"n = 1\nN = 2", "two spellings"),
        (b"n = 0", "`n` in .*config.toml"),
        (b"timeout = nan", "`timeout`"),
        (b"approve = 'sometimes'", "'risky', 'always' or 'never'"),
        (b"base_url = 'localhost:8080'", "should look like"),
        (b"base_url = 'http://me:sk-secret@localhost/v1'", "MIDHARNESS_API_KEY"),
        (b"api_key_env = 'sk-secret'", "`api_key_env`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_its_cause(home, tmp_path, content, message):
    (home / "config.toml").write_bytes(content)
    with pytest.raises(UsageError, match=message) as failure:
        load_settings(tmp_path, {})
    assert "config.toml" in str(failure.value)
    assert "sk-secret" not in str(failure.value)
