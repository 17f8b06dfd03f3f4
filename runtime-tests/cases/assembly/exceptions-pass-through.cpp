extern "C" void throw_if_nonzero(long value) {
    if (value) throw value;
}
