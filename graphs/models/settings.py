from pydantic import BaseModel


class ModelSettings(BaseModel):
    pass
