"""The environment variables that a started server inherits.

It gets what it needs to be installed and to run. Anything else could be a secret, or could end up
in its catalogue and make that differ from one machine to the next.
"""

import os
from collections.abc import Mapping

from checker.system.native import children

FIXED = {"TZ": "UTC", "LANG": "C.UTF-8", "LC_ALL": "C.UTF-8", **children.VARIABLES}
"""These are fixed because some servers write the time zone or locale into their descriptions."""

_BASIC = "HOME LOGNAME PATH SHELL TMPDIR USER"
_WINDOWS = """
    ALLUSERSPROFILE APPDATA COMMONPROGRAMFILES COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA OS PATHEXT
    PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 SYSTEMDRIVE
    SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR
"""
_FOLDERS = "XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR"
_PROXIES = "ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY"
_CERTIFICATES = "CURL_CA_BUNDLE GIT_SSL_CAINFO REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE"
_NODE = """
    NODE_EXTRA_CA_CERTS NODE_USE_ENV_PROXY NODE_USE_SYSTEM_CA NPM_CONFIG_CACHE NPM_CONFIG_CAFILE
    NPM_CONFIG_GLOBALCONFIG NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY NPM_CONFIG_OFFLINE
    NPM_CONFIG_PREFER_OFFLINE NPM_CONFIG_PREFIX NPM_CONFIG_PROXY NPM_CONFIG_REGISTRY
    NPM_CONFIG_USERCONFIG
"""
_PYTHON = """
    PIP_CERT PIP_CONFIG_FILE PIP_EXTRA_INDEX_URL PIP_INDEX_URL UV_CACHE_DIR UV_CONFIG_FILE
    UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_NATIVE_TLS UV_OFFLINE
    UV_PYTHON_INSTALL_DIR UV_PYTHON_INSTALL_MIRROR UV_SYSTEM_CERTS UV_TOOL_DIR
"""
_DOCKER = "DOCKER_CERT_PATH DOCKER_CONFIG DOCKER_CONTEXT DOCKER_HOST DOCKER_TLS_VERIFY"

INHERITED = frozenset(
    " ".join((_BASIC, _WINDOWS, _FOLDERS, _PROXIES, _CERTIFICATES, _NODE, _PYTHON, _DOCKER)).split()
)
"""Names are compared in upper case, since proxy and npm settings are often in lower case."""


def minimal_environment(own: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name.upper() in INHERITED}
    return {**inherited, **FIXED, **own}
