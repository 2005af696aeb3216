import choice


class Bot:
    def play(self, view):
        return view.legal[choice.PLACE]

    discard = play
