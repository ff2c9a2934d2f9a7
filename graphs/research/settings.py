from pydantic import BaseModel


class ResearchSettings(BaseModel):
    pass
