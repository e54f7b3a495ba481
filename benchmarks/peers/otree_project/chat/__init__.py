from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models


class C(BaseConstants):
    NAME_IN_URL = "chat"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Message(ExtraModel):
    player = models.Link(Player)
    text = models.LongStringField()


class Chat(Page):
    @staticmethod
    def live_method(player, data):
        Message.create(player=player, text=data["text"])
        return {0: {"speaker": player.id_in_group, "text": data["text"]}}


page_sequence = [Chat]
