// Trial division. Most lanes leave the loop at once, and the two or three with a prime keep their wave in it.
KERNEL void primes(GLOBAL int *is_prime) {
    int number = ITEM + 2, divisor = 2;
    while (divisor * divisor <= number && number % divisor != 0) divisor++;
    is_prime[ITEM] = divisor * divisor > number;
}
