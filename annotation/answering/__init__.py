"""One request of an annotator, in the order that it runs:

visit       lock the annotator or the whole study, and read their counts and open tickets
recording   store the answers that came
dealing     give tickets until the annotator holds enough
choosing    pick each ticket's question: one that is `waiting`, or else a new one from `drawing`
claims      keep other visits off that question until this one commits
endings     if there is none, decide how the run ends, and record it in its submission
presenting  write the reply

Under `serve` on SQLite, `shared_commits` runs several requests in one transaction.
"""
