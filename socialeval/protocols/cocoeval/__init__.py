"""CoCoEval: do simulated conversations go wrong as often as real ones?"""
