from pydantic import BaseModel


class CoachSettings(BaseModel):
    pass
