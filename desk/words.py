"""The words of each language that say nothing of a text's subject, folded as `text.fold` does."""

_LISTS = {
    "en": """
        a about according after again all also although am an and any are as at based be because
        been before being between both but by can could did do does during each either for from had
        has have he her here hers him his how however i if in into is it its may me might must my
        neither nor not of on once only onto or our s shall she should since so some such t than
        that the their them then there therefore these they this those though through thus to under
        until upon us was we were what when where whether which while who whom whose why will with
        within without would yes you your
    """,
    "fr": """
        a ainsi alors apres au aussi aux avaient avait avant avec c car ce cela celle celui ces cet
        cette chez combien comme comment d dans de depuis des donc dont du elle elles en entre est
        et etaient etait ete etre eu eux fut il ils j je l la laquelle le lequel les leur leurs lors
        lorsque lui m ma mais me mes moi mon n ne ni nos notre nous on ont ou oui par parce pas
        pendant pour pourquoi qu quand que quel quelle quelles quels qui quoi s sa sans se selon ses
        si soit sont sous sur t ta te tes toi tu un une vers vos votre vous y
    """,
    "de": """
        aber als auch auf aus bei das dass dem den der des diese dieser ein eine einem einen einer
        er es fur hatte ich im ist nach nicht oder sich sie sind uber und vom warum weil welche
        welcher wer wie wird wo wurde zu zum zur
    """,
    "es": """
        al como con cual cuando cuantos de del donde el ella en entre era es esta este fue la las lo
        los para pero por porque que quien se sobre su sus un una y
    """,
}

COMMON_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
