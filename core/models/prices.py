"""What a call costs."""

import genai_prices

from midharness.core.models.address import Address


def price(address: Address, input_tokens: int, cached: int, output_tokens: int) -> float | None:
    """In dollars; None if this provider's price for the model is not known."""
    try:
        usage = genai_prices.Usage(
            input_tokens=input_tokens, cache_read_tokens=cached, output_tokens=output_tokens
        )
        quote = genai_prices.calc_price(usage, address.model, provider_api_url=address.base_url)
    except (LookupError, ValueError):
        return None
    return float(quote.total_price)
