export default { type: jsPsychSynthRating };
