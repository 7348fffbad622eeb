"""Errors that have a status code of their own. Every other `CavumError` is answered with 400."""

from cavum.errors import CavumError


class Refusal(CavumError):
    status = 400


class Missing(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413
