from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "slider"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 52


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    estimate = models.IntegerField(min=15, max=80)


class Trial(Page):
    form_model = "player"
    form_fields = ["estimate"]  # noqa: RUF012 - oTree's own way to declare them


page_sequence = [Trial]
