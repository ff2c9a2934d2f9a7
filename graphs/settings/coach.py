"""Settings of the coach and of its optional link to Strava."""

from typing import Self

from pydantic import BaseModel, Field, SecretStr, model_validator

from graphs.settings.field_types import Url

STRAVA_POLICY = (
    "Strava's API policy, as reported, bars using API data in AI applications. "
    "Set Strava credentials only if your agreement with Strava allows it."
)


class CoachSettings(BaseModel):
    footnote_coach: bool = Field(True, description="Offer the training coach.")
    coach_max_steps: int = Field(3, ge=1, description="Most agents that work on one request.")
    coach_plan_rounds: int = Field(3, ge=1, le=6, description="Most drafts of one training plan.")
    strava_client_id: str = Field(
        "", description="Turns on Strava's API, if your agreement allows AI use."
    )
    strava_client_secret: SecretStr | None = Field(None, description="The Strava app's secret.")
    strava_redirect_url: Url | None = Field(
        None, description="The public address of `/strava/callback`."
    )
    strava_token_key: SecretStr | None = Field(
        None, description="A long random text that encrypts tokens. Unset, the client secret."
    )
    strava_oauth_url: Url = Field(
        "https://www.strava.com/oauth", description="Base address of Strava's OAuth."
    )
    strava_api_url: Url = Field(
        "https://www.strava.com/api/v3", description="Base address of Strava's API."
    )

    @property
    def strava_enabled(self) -> bool:
        return self.footnote_coach and bool(self.strava_client_id)

    @model_validator(mode="after")
    def _strava_is_complete(self) -> Self:
        if self.strava_enabled and not (self.strava_client_secret and self.strava_redirect_url):
            raise ValueError("STRAVA_CLIENT_ID needs STRAVA_CLIENT_SECRET and STRAVA_REDIRECT_URL")
        return self
