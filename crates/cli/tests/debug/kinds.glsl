float halve(int whole) {
    return float(whole) / 2.0;
}
