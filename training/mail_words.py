"""Words that get no weight alone: they tell the language, and would be poor evidence to show."""

FUNCTION_WORDS = """
a about all also am an and any are as at be been but by can com do for from had has have he her here
him his how i if in into is it its ll me more my no not of on one or our out re s she so some t than
that the their them then there these they this to up us ve was we were what when which who will with
would www you your yours
aber als auch auf aus bei bis das dass dem den der des dich die dir du ein eine einen einer es für
haben hat ich ihnen ihr ihre ihrem ihren ihrer im ist mit nach nicht noch oder sich sie sind um und
uns unser unsere von werden wir wird zu zum zur
ao aos com como da das de dos e em está foi mais na não nas nos o os ou para pela pelo por que se
sem seu seus sua suas uma você é
al con del el en esta este la las le lo los su sus te tu tus un una usted y
au aux avec ce cette dans est et il je les ne nos notre nous pas pour qui sur une vos votre vous à
d l
aan bij dat een het met naar niet op u uw van voor wij zijn
che della di gli non per sono tua tuo
в вы для и к на не по с что это
の に は を が と で て し た い ま す る な か ら り れ お ご こ も せ ん く だ さ
的 了 是 在 和 有 我 您 你 们 不 为
""".split()
