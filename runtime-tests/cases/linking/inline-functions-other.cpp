#include "inline-functions.h"

int other(int x) { return classify(x); }
